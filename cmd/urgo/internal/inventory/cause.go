package inventory

import (
	"errors"
	"fmt"
	"os"

	"github.com/urgo-project/urgo/internal/settings"
	"github.com/urgo-project/urgo/ur"
)

// The causes of the CUDA errors that can end a link check as well as the driver's start.
const (
	BadMemoryCause = "a GPU has an uncorrectable ECC error; reset it, and replace it if that recurs"
	NoFabricCause  = "the NVSwitch fabric is not ready; start nvidia-fabricmanager, of the same version as the driver"
)

// startCauses says what is usually behind a driver's failure to start, by the adapter and the
// vendor's code. An operator reads it as the reason for draining a node.
var startCauses = map[string]map[int]string{
	settings.CUDA: {
		2:   "it is out of memory, which a limit on the address space (ulimit -v) can cause",
		3:   "the kernel driver is not ready, or a GPU has failed; look for NVRM messages in the kernel log",
		34:  "the library is the toolkit's stub; take its stubs folder off the library path",
		46:  "the GPU is busy or unavailable; look at its compute mode and at other processes",
		100: "the kernel driver is not loaded, /dev/nvidia* is out of reach, or the GPUs have fallen off the bus",
		101: "a GPU is listed twice in CUDA_VISIBLE_DEVICES, or one has failed; look for Xid messages in the kernel log",
		102: "the virtual GPU has no licence",
		214: BadMemoryCause,
		304: "a system call failed; look at the permissions of /dev/nvidia*, the sandbox and the ulimits",
		802: NoFabricCause,
		803: "libcuda and the kernel driver are of different versions; reboot after an upgrade, or remove a stale cuda-compat package",
		804: "a cuda-compat library is in use on a GPU that does not support it; remove it, or upgrade the kernel driver",
		805: "the MPS daemon cannot be reached; start it, or clear CUDA_MPS_PIPE_DIRECTORY",
		999: "a GPU has failed or nvidia_uvm is not loaded; look for Xid messages in the kernel log",
	},
	settings.HIP: {
		2:   "it is out of memory, which a limit on the address space (ulimit -v) can cause",
		35:  "the amdgpu kernel driver is too old for this ROCm",
		100: hipSeesNothing,
		101: hipSeesNothing, // hipInit's answer on some releases
		999: "a GPU has failed; look for amdgpu messages in the kernel log",
	},
}

const hipSeesNothing = "amdgpu is not loaded, or /dev/kfd and /dev/dri are out of reach (they need the render or video group)"

// startCause says in one line why an adapter that has found its library has no device.
func startCause(info ur.AdapterInfo, err error) string {
	e, ok := errors.AsType[*ur.Error](err)
	switch {
	case !ok || info.Library == "":
		return ""
	case len(info.LostDevices) > 0:
		return info.Name + " cannot start " + info.LostDevices[0]
	case errors.Is(err, ur.ErrDeviceNotFound):
		for _, name := range settings.VisibilityVariables(info.Name) {
			if value, set := os.LookupEnv(name); set {
				return fmt.Sprintf("%s sees no GPU with %s=%q", info.Name, name, value)
			}
		}
	}
	if usual := startCauses[info.Name][e.VendorCode]; usual != "" {
		return fmt.Sprintf("%s error %d: %s", info.Name, e.VendorCode, usual)
	}
	return info.Name + ": " + cause(err)
}
