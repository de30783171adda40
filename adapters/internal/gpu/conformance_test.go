package gpu_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/logical"
	"github.com/urgo-project/urgo/conformance"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// suiteLibrary tells a child process to run the suite on a stand-in. Ginkgo allows one suite a process.
const suiteLibrary = "URGO_TEST_SUITE_LIBRARY"

// lacks returns what a release cannot do. docs/support.md has the same as a table.
func lacks(v standin.Version) []ur.Capability {
	lost := []ur.Capability{ur.CapabilityQueueCancel}
	for capability, since := range pick(v,
		map[ur.Capability][2]int{ur.CapabilityRDMAFlush: {11, 3}, ur.CapabilityDMABuf: {11, 7}},
		map[ur.Capability][2]int{
			ur.CapabilityGraphs: {5, 6}, ur.CapabilityIPC: {5, 7}, ur.CapabilityVirtualMemory: {6, 2}, ur.CapabilityPhysicalSharing: {6, 2},
			ur.CapabilityDMABuf: {7, 0}, ur.CapabilityRDMAFlush: {7, 15},
			ur.CapabilityOccupancy: {6, 0}, ur.CapabilityCooperativeLaunch: {6, 0},
			ur.CapabilityGraphCapture: {5, 6}, ur.CapabilityNativeGraphs: {5, 6},
		},
	) {
		if !v.AtLeast(since[0], since[1]) {
			lost = append(lost, capability)
		}
	}
	if v.Vendor == standin.HIP && !v.AtLeast(7, 2) {
		lost = append(lost, ur.CapabilityIPCEvents)
	}
	if v.Vendor == standin.CUDA && !v.AtLeast(11, 7) {
		lost = append(lost, ur.CapabilityCounters, ur.CapabilityHostFunctions)
	}
	return lost
}

func TestCapabilitiesOfEachRelease(t *testing.T) {
	each(t, standin.Versions(), func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v}).devices[0]
		for _, capability := range driver.CapabilityValues() {
			NewWithT(t).Expect(d.Supports(capability)).To(Equal(!slices.Contains(lacks(v), capability)), "capability %v", capability)
		}
	})
}

func TestConformance(t *testing.T) {
	versions := standin.Versions()
	if raceEnabled { // the releases differ in numbers, not in what they share between goroutines
		versions = newest
	}
	// A suite mostly waits, so more run at once than t.Parallel would allow on a small machine.
	var suites sync.WaitGroup
	turns := make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	for _, v := range versions {
		turns <- struct{}{}
		suites.Go(func() {
			t.Run(v.Name, func(t *testing.T) { checkSuite(t, v, 3, 0) })
			<-turns
		})
	}
	suites.Wait()
}

// checkSuite runs the suite in a child, on GPUs that are each split into parts unless that is 0.
func checkSuite(t *testing.T, v standin.Version, gpus, parts int) {
	if path := os.Getenv(suiteLibrary); path != "" {
		runSuite(t, v, standin.Open(path), parts)
		return
	}
	lib := standin.Build(t, standin.Config{Version: v, Devices: gpus})
	report := filepath.Join(t.TempDir(), "report.json")
	child := exec.CommandContext(t.Context(), os.Args[0], "-ginkgo.no-color", "-ginkgo.json-report", report,
		"-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$")
	child.Env = append(os.Environ(), suiteLibrary+"="+lib.Path)
	output, err := child.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
	checkSkips(t, v, report)
}

func runSuite(t *testing.T, v standin.Version, lib *standin.Library, parts int) {
	adapter := func() driver.Adapter {
		if parts == 0 {
			return adapterFor(v, lib.Path)
		}
		return logical.Split(adapterFor(v, lib.Path), parts)
	}
	// A device keeps the module of CopyBlocks while anybody holds it, as the suite does.
	rt := Must(ur.Open(adapter()))
	c := Must(rt.NewContext(rt.Devices()...))
	for _, d := range rt.Devices() {
		Check(copyScattered(c, Must(c.NewQueue(d)), 8))
	}
	kept := lib.Live().Modules
	conformance.Run(t, conformance.Config{
		Adapter: adapter,
		Leaks: func(driver.Adapter) error {
			// The suite holds the devices, and they keep a few spare events.
			live := lib.Live()
			if v.Vendor == standin.HIP { // they also keep freed addresses
				live.Reservations = 0
			}
			if live.Modules != kept || live.Libraries+live.Graphs+live.ExecutableGraphs+live.Reservations+live.Physical+live.Peers != 0 {
				return fmt.Errorf("the driver still has %+v", live)
			}
			return nil
		},
	})
	Check(rt.Close())
	defer func() { t.Logf("the driver has %+v", lib.Live()) }()
	var left standin.Live
	if v.Vendor == standin.HIP && v.AtLeast(7, 2) {
		left.Events = 1 // the IPC event that a dead process recorded, whose destruction would wait for ever
	}
	Await(t, "nothing else is left in the driver", func() bool { return lib.Live() == left })
}

// checkSkips allows a skip only for what the release lacks. No GPU checks every access.
func checkSkips(t *testing.T, v standin.Version, path string) {
	t.Helper()
	g := NewWithT(t)
	var reports []types.Report
	Check(json.Unmarshal(Must(os.ReadFile(path)), &reports))
	specs := reports[0].SpecReports.WithLeafNodeType(types.NodeTypeIt)
	for _, spec := range specs.WithState(types.SpecStateSkipped) {
		says := func(feature string) bool { return strings.Contains(spec.Failure.Message, "lacks "+feature) }
		if !says("ChecksAccess") {
			g.Expect(slices.ContainsFunc(lacks(v), func(c ur.Capability) bool { return says(c.String()) })).To(BeTrue(), "%q was skipped: %s", spec.FullText(), spec.Failure.Message)
		}
	}
	passed := specs.CountWithState(types.SpecStatePassed)
	g.Expect(passed).NotTo(BeZero(), "no spec ran")
	t.Logf("%d of %d specs passed, the rest were skipped", passed, len(specs))
}
