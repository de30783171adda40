// Package settings reads the URGO_* variables that the command line, the
// conformance suite and the C library share.
package settings

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/adapters/cuda"
	"github.com/urgo-project/urgo/adapters/hip"
	"github.com/urgo-project/urgo/adapters/logical"
	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// The names of the adapters.
const (
	CUDA = "cuda"
	HIP  = "hip"
	Null = "null"
)

// AdapterNames lists the values that Selection.Adapter can have.
func AdapterNames() []string { return []string{CUDA, HIP, Null} }

// Selection chooses the devices to use. Its zero value means every real GPU.
type Selection struct {
	// Adapter is one of [AdapterNames], or empty.
	Adapter string
	// Topology is the file or preset of a simulated machine, or empty.
	Topology string
	// LogicalDevices is the number of devices into which to split each GPU, or 0 to leave them whole.
	LogicalDevices int

	sanitize, silenced string // from URGO_SANITIZE and URGO_SANITIZE_SILENCE
}

// Resolve completes flags from URGO_ADAPTER, URGO_TOPOLOGY and URGO_LOGICAL_DEVICES. A topology
// implies the null adapter, and a variable that contradicts a flag is ignored. URGO_SANITIZE and
// URGO_SANITIZE_SILENCE apply to the null adapter alone.
func Resolve(flags Selection) (Selection, error) {
	s := flags
	adapterSource, topologySource := "--adapter", "--topology"
	if flags.Adapter == "" && flags.Topology == "" {
		s.Adapter, adapterSource = os.Getenv("URGO_ADAPTER"), "URGO_ADAPTER"
	}
	s.Adapter = strings.ToLower(strings.TrimSpace(s.Adapter))
	if s.Topology == "" && (flags.Adapter == "" || s.Adapter == Null) {
		s.Topology, topologySource = os.Getenv("URGO_TOPOLOGY"), "URGO_TOPOLOGY"
	}
	if s.Adapter != "" && !slices.Contains(AdapterNames(), s.Adapter) {
		return Selection{}, fmt.Errorf("%s is %q, but must be cuda, hip or null", adapterSource, s.Adapter)
	}
	if s.Topology != "" {
		s.Adapter = cmp.Or(s.Adapter, Null)
		if s.Adapter != Null {
			return Selection{}, fmt.Errorf("%s describes simulated devices, but %s is %s", topologySource, adapterSource, s.Adapter)
		}
	}
	if text := strings.TrimSpace(os.Getenv("URGO_LOGICAL_DEVICES")); text != "" && s.LogicalDevices == 0 {
		count, err := strconv.Atoi(text)
		if err != nil || count < 0 || count > logical.MaxCount {
			return Selection{}, fmt.Errorf("URGO_LOGICAL_DEVICES is %q, but must be a number from 0 to %d", text, logical.MaxCount)
		}
		s.LogicalDevices = count
	}
	s.sanitize, s.silenced = switchOf("URGO_SANITIZE"), os.Getenv("URGO_SANITIZE_SILENCE")
	switch s.sanitize {
	case "", on, "warn":
		return s, nil
	}
	return Selection{}, fmt.Errorf("URGO_SANITIZE is %q, but must be 0, 1 or warn", s.sanitize)
}

const on = "1"

// switchOf returns a variable in lower case, with "" for every way of saying no and on for yes.
func switchOf(name string) string {
	switch value := strings.ToLower(strings.TrimSpace(os.Getenv(name))); value {
	case "0", "false", "no", "off":
		return ""
	case "true", "yes", "on":
		return on
	default:
		return value
	}
}

func (s Selection) nullOptions() (options []null.Option) {
	if s.Topology != "" {
		options = append(options, null.Topology(s.Topology))
	}
	switch s.sanitize {
	case "":
		return options
	case on:
		options = append(options, null.Sanitize())
	default:
		options = append(options, null.SanitizeWarn(os.Stderr))
	}
	return append(options, null.SanitizeSilence(strings.Fields(strings.ReplaceAll(s.silenced, ",", " "))...))
}

// Adapters returns new adapters for a selection that came from [Resolve]. A
// simulated machine can run the kernels of package kernels, and takes the extra options.
func (s Selection) Adapters(extra ...null.Option) []driver.Adapter {
	adapters := s.wholeAdapters(extra)
	if s.LogicalDevices > 0 {
		for i, adapter := range adapters {
			adapters[i] = logical.Split(adapter, s.LogicalDevices)
		}
	}
	return adapters
}

func (s Selection) wholeAdapters(extra []null.Option) []driver.Adapter {
	switch s.Adapter {
	case Null:
		return []driver.Adapter{null.New(append(s.nullOptions(), extra...)...)}
	case CUDA:
		return []driver.Adapter{cuda.New()}
	case HIP:
		return []driver.Adapter{hip.New()}
	}
	return []driver.Adapter{cuda.New(), hip.New()}
}

// Tracer returns a tracer that writes a line to w for each call, or nil unless
// URGO_TRACE is set to something other than 0, false, no or off.
func Tracer(w io.Writer) ur.Tracer {
	if switchOf("URGO_TRACE") == "" {
		return nil
	}
	return ur.SlogTracer(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug})))
}

// VisibilityVariables lists the vendor's variables that hide GPUs from an adapter's driver.
func VisibilityVariables(adapter string) []string {
	return map[string][]string{
		CUDA: {"CUDA_VISIBLE_DEVICES"},
		HIP:  {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"},
	}[adapter]
}
