package linkcheck

import (
	"strings"

	"github.com/urgo-project/urgo/cmd/urgo/internal/inventory"
	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/cmd/urgo/internal/sysfs"
	"github.com/urgo-project/urgo/ur"
)

var peerAdvice = " Try the IOMMU in passthrough mode (" + sysfs.IOMMUPassthroughOption() + "), and ACS off on the bridges between the devices."

var (
	// directCauses are for data that goes straight from one device to another.
	directCauses = map[symptom]string{
		damaged: "An IOMMU or PCIe ACS misroutes peer traffic, or the link is faulty." + peerAdvice,
		dropped: "An IOMMU or PCIe ACS discards peer traffic, although the driver claims access." + peerAdvice,
		hung:    "An IOMMU or PCIe ACS blocks peer traffic, although the driver claims access." + peerAdvice,
	}
	// causes are for the rest. A staged route is made of host links, so it has theirs.
	causes = map[symptom]string{
		damaged: "Host or device memory, or a PCIe slot or riser, is faulty. Look for ECC and PCIe errors.",
		dropped: "An IOMMU discards the device's transfers. Look for IOMMU faults in the kernel log.",
		hung:    "The device is busy or has stopped, or an IOMMU blocks its transfers. Look in the kernel log.",
		crashed: "The device faulted or its driver crashed. Look for Xid, amdgpu and IOMMU messages in the kernel log.",
		workerDied: "The driver crashed, or the worker was killed at a limit on the host's memory (a cgroup's, or ulimit -v). " +
			"Look for Xid, amdgpu and out-of-memory messages in the kernel log.",
		noWorker:       "A device fell off the bus, or the driver stopped, during the run. Look for Xid 79 and amdgpu messages in the kernel log.",
		tooSlow:        "The link is slow or stalls now and then. Try a longer --timeout or a smaller --size.",
		noDeviceMemory: "Other programs hold the device's memory. Try a smaller --size.",
		noHostMemory: "The host's memory is short, or this process has a limit on it (a cgroup's, ulimit -v or ulimit -l). " +
			"Raise the limit, or try a smaller --size.",
		unmapped: "The driver could not map the memory for another device, usually because a BAR is too small. " +
			"Enable Resizable BAR and Above 4G Decoding in the firmware.",
		badMemory: sentence(inventory.BadMemoryCause),
		badNVLink: "An NVLink has an uncorrectable error. Look at 'nvidia-smi nvlink -e', and for Xid 74 in the kernel log.",
		noFabric:  sentence(inventory.NoFabricCause),
		failed:    "The driver refused a call. Run 'urgo doctor', and look for Xid and amdgpu messages in the kernel log.",
	}
)

func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

// likelyCauses gives what the symptom suggests, and then the facts of this machine that fit it.
func likelyCauses(m report.Machine, l *report.Link, s symptom) []string {
	direct := l.Route == ur.RouteDirect
	cause, isPeerFault := directCauses[s]
	if !isPeerFault || !direct || l.IsHostLink() {
		cause = causes[s]
	}
	if !direct || s.isNoFaultOfTheLink() {
		return []string{cause}
	}
	return append([]string{cause}, m.Suspects(l.Path)...)
}

func (s symptom) isNoFaultOfTheLink() bool { return s.isShortage() || s == noWorker }

func (s symptom) isShortage() bool { return s == noDeviceMemory || s == noHostMemory }
