package rtc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/rocm"
)

var (
	nvrtc  = &vendor{prefix: "nvrtc", variable: "URGO_NVRTC_LIBRARY", search: searchNVRTC}
	hiprtc = &vendor{prefix: "hiprtc", variable: "URGO_HIPRTC_LIBRARY", search: searchHIPRTC}
)

func searchNVRTC() (paths []string) {
	var dirs []string
	for _, variable := range []string{"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"} {
		if root := os.Getenv(variable); root != "" {
			dirs = append(dirs, filepath.Join(root, "lib64"), filepath.Join(root, "lib"))
		}
	}
	for _, dir := range append(dirs, "", "/usr/local/cuda/lib64") {
		// Every release from 11.2 to 11.8 has the last of these names.
		for _, soname := range []string{"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"} {
			paths = append(paths, filepath.Join(dir, soname))
		}
	}
	return paths
}

// searchHIPRTC ends with the runtime itself, which held the compiler up to ROCm 6.
func searchHIPRTC() []string {
	return slices.Concat(rocm.Search("libhiprtc"), rocm.Search("libamdhip64"))
}

// compileCUDA prefers machine code, because a driver cannot read the PTX of a newer
// toolkit. It makes PTX for a device that NVRTC does not know, or for architecture 0.
func compileCUDA(architecture int, source string, options []string) ([]byte, error) {
	c, err := nvrtc.load()
	if err != nil {
		return nil, err
	}
	known, err := c.architectures()
	if err != nil {
		return nil, err
	}
	at, exact := slices.BinarySearch(known, int32(architecture))
	if exact {
		return c.compile(source, append([]string{fmt.Sprint("--gpu-architecture=sm_", architecture)}, options...), "CUBIN")
	}
	if architecture != 0 {
		options = append([]string{fmt.Sprint("--gpu-architecture=compute_", known[max(at-1, 0)])}, options...)
	}
	ptx, err := c.compile(source, options, "PTX")
	return bytes.TrimRight(ptx, "\x00"), err
}

// architectures lists those that NVRTC compiles for, in rising order.
func (c *compiler) architectures() ([]int32, error) {
	count := new(int32)
	if err := c.call("GetNumSupportedArchs", unsafe.Pointer(count)); err != nil {
		return nil, err
	}
	known := make([]int32, max(*count, 1))
	return known, c.call("GetSupportedArchs", unsafe.Pointer(&known[0]))
}

func compileHIP(architecture, source string, options []string) ([]byte, error) {
	c, err := hiprtc.load()
	if err != nil {
		return nil, err
	}
	return c.compile(source, append([]string{"--gpu-architecture=" + architecture}, options...), "Code")
}
