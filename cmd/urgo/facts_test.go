package main

import (
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/testing/standin"
)

// standInMachine returns what `urgo devices` finds on a stand-in, and the devices' PCI addresses.
func standInMachine(t *testing.T, config standin.Config) (lib *standin.Library, m report.Machine, at []string) {
	lib = useStandIn(t, config)
	urgo(t, "devices", "--json").exits(exitOK).decode(&m)
	for _, d := range m.Devices {
		at = append(at, d.PCIAddress)
	}
	return lib, m, at
}

// doctorOn runs `urgo doctor` with a tree in place of /sys.
func doctorOn(t *testing.T, sys fs.FS, flags ...string) outcome {
	var out strings.Builder
	a := newApp(&out, &out)
	a.sys = sys
	status := a.run(t.Context(), append([]string{"doctor"}, flags...))
	return outcome{t: t, status: status, stdout: out.String()}.exits(exitOK)
}

func TestDoctorReadsNVLinksAndMIG(t *testing.T) {
	g := NewWithT(t)
	lib, _, at := standInMachine(t, standin.Config{Version: standin.CUDA130, Devices: 6})
	lib.AddNVML(t, map[string]standin.NVMLDevice{
		at[0]: {Links: []standin.NVLink{{}, {}, {Peer: "ffffffff:ff:ff.0"}, {Peer: "ffffffff:ff:ff.0"}}},
		at[1]: {Links: []standin.NVLink{{}, {CRCErrors: 1 << 40}, {Down: true}, {}}, FieldsOnly: true},
		at[2]: {Links: []standin.NVLink{{Peer: at[3]}, {Peer: at[3], CRCErrors: 7}}},
		at[3]: {Links: []standin.NVLink{{Peer: at[2]}, {Peer: at[2]}}},
		at[4]: {MIG: true, Links: []standin.NVLink{{Down: true}}},
		at[5]: {Trouble: "lost"},
	})
	var doc report.Doctor
	doctorOn(t, fstest.MapFS{}, "--json").decode(&doc)
	for p, want := range map[report.Path]string{{From: 0, To: 1}: "NV3", {From: 1, To: 0}: "NV3", {From: 3, To: 2}: "NV2", {From: 0, To: 2}: "", {From: 0, To: 5}: ""} {
		g.Expect(doc.Interconnect(p)).To(Equal(want), p.Name())
	}
	g.Expect(doc.Suspects).To(HaveLen(4))
	mustContain(t, strings.Join(append(doc.Suspects, doc.Warnings...), "\n"),
		"device 1 are 3 of 4 up (down: 2). Device 0 has 4.", "device 1 have counted errors: 1099511627776 crc (links: 1)",
		"device 2 have counted errors: 7 crc (links: 1)", "Device 4 is a MIG instance", "device 5: NVML did not tell", "fallen off the bus")
	doctorOn(t, fstest.MapFS{}).prints("4 of 4 up", "NV2 to 3", "MIG ")
}

func TestTroubleInNVMLCostsOnlyItsFacts(t *testing.T) {
	g := NewWithT(t)
	for trouble, want := range map[string]string{"hang": "no answer within 1s", "crash": "the process died", "absent": "libnvidia-ml.so.1"} {
		lib, m, at := standInMachine(t, standin.Config{Version: standin.CUDA130, Devices: 2})
		if trouble != "absent" {
			lib.AddNVML(t, map[string]standin.NVMLDevice{at[0]: {Trouble: trouble}, at[1]: {MIG: true}})
		}
		limit := time.Minute
		if trouble == "hang" {
			limit = time.Second
		}
		readNVML(t.Context(), m, limit)
		mustContain(t, strings.Join(m.Devices[0].Warnings, "\n"), want)
		g.Expect(m.Devices[0].Wiring).To(BeNil(), "%v, %+v", trouble, m.Devices)
		if trouble == "hang" {
			g.Expect(m.Devices[1].Wiring).NotTo(BeNil(), "%v, %+v", trouble, m.Devices)
		}
	}
}

// A sleepyTree has links that are slow when they are first read, and as in the map after that.
type sleepyTree struct {
	fstest.MapFS
	asleep atomic.Int32
}

func (s *sleepyTree) ReadFile(name string) ([]byte, error) {
	if strings.HasSuffix(name, "current_link_speed") && s.asleep.Add(-1) >= 0 {
		return []byte("2.5 GT/s PCIe\n"), nil
	}
	return s.MapFS.ReadFile(name)
}

func sleepyLinks(at []string, speeds ...string) *sleepyTree {
	sys := &sleepyTree{MapFS: fstest.MapFS{}}
	sys.asleep.Store(int32(len(at)))
	for i, address := range at {
		for name, text := range map[string]string{
			"current_link_width": "16", "max_link_width": "16", "current_link_speed": speeds[i] + " GT/s PCIe", "max_link_speed": "32.0 GT/s PCIe",
		} {
			sys.MapFS["bus/pci/devices/"+address+"/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
	}
	return sys
}

func TestDoctorJudgesPCIeSpeedOnlyUnderLoad(t *testing.T) {
	g := NewWithT(t)
	_, _, at := standInMachine(t, standin.Config{Version: standin.CUDA130, Devices: 3, Taken: []int{2}})
	var doc report.Doctor
	doctorOn(t, sleepyLinks(at, "32.0", "8.0", "8.0"), "--json").decode(&doc)
	g.Expect(doc.Suspects).To(HaveLen(1))
	g.Expect(doc.Suspects[0]).To(HavePrefix("Device 1 runs PCIe at 8 of 32 GT/s under load"))
	mustContain(t, strings.Join(doc.Warnings, "\n"), "device 2: a short load of copies failed", "CUDA_ERROR_DEVICE_UNAVAILABLE")
	doctorOn(t, sleepyLinks(at, "32.0", "8.0", "8.0"), "--no-load").prints("x16 at 2.5 GT/s while idle", "Nothing here suggests")
}

func TestALoadThatDoesNotEndIsGivenUp(t *testing.T) {
	g := NewWithT(t)
	_, m, at := standInMachine(t, standin.Config{Version: standin.ROCm71, Lag: time.Hour})
	a := newApp(nil, nil)
	a.sys = sleepyLinks(at, "8.0")
	m.ReadPCI(a.sys)
	a.watchUnderLoad(t.Context(), m, 200*time.Millisecond)
	d := m.Devices[0]
	g.Expect(d.PCI.UnderLoad).To(BeFalse(), "%+v", d.PCI)
	g.Expect(d.Warnings).To(Equal([]string{"a short load of copies failed: there was no answer within 200ms"}), "%+v", d.PCI)
}

func TestASimulatedMachineHasItsLabelsAndNotes(t *testing.T) {
	g := NewWithT(t)
	matrix := tempFile(t, "\tGPU0\tGPU1\tGPU2\nGPU0\t X \tNV4\tSYS\nGPU1\tNV4\t X \tSYS\nGPU2\tSYS\tSYS\t X \n")
	var m report.Machine
	urgo(t, "devices", "--topology", matrix, "--json").exits(exitOK).decode(&m)
	near, far := m.Interconnect(report.Path{From: 1, To: 0}), m.Interconnect(report.Path{From: 0, To: 2})
	g.Expect(near).To(Equal("NV4"))
	g.Expect(far).To(Equal("SYS"))
	g.Expect(m.Adapters[0].Notes).NotTo(BeEmpty(), "nothing says that access is a guess")
	for _, command := range []string{"devices", "doctor"} {
		urgo(t, command, "--topology", matrix).exits(exitOK).prints(m.Adapters[0].Notes[0])
	}
}
