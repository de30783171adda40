package standin_test

import (
	"fmt"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
)

func TestFailHitsOnlyTheNthCall(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		alloc := d.symbol("cuMemAlloc_v2|hipMalloc")
		d.alloc(8)
		d.Fail(alloc, 2, outOfMemory)
		d.alloc(8)
		d.want(outOfMemory, alloc, new(uintptr), 8)
		d.alloc(8)
		equal(t, "calls", d.Calls(alloc), 4)
		equal(t, "regions", d.Live().Regions, 3)

		all := d.Calls(standin.AnySymbol)
		d.Fail(standin.AnySymbol, 1, 999)
		d.want(999, "StreamQuery", nil)
		equal(t, "all calls", d.Calls(standin.AnySymbol), all+1)
	})
}

func TestLibrariesShareNoState(t *testing.T) {
	a := start(t, standin.Config{Version: standin.ROCm63, Devices: 2})
	b := start(t, standin.Config{Version: standin.ROCm63, Devices: 3})
	b.want(invalidValue, "hipFree", a.alloc(8))
	equal(t, "counts", [2]int{a.count(), b.count()}, [2]int{2, 3})
	equal(t, "live", b.Live(), standin.Live{})
	equal(t, "opened again", standin.Open(a.Path).Live(), standin.Live{Regions: 1, Bytes: 8})
}

func TestSymbolsFollowVersionAndOmit(t *testing.T) {
	for symbol, versions := range map[string][2]standin.Version{
		"cuFlushGPUDirectRDMAWrites":        {standin.CUDA112, standin.CUDA113},
		"cuLibraryLoadData":                 {standin.CUDA113, standin.CUDA120},
		"cuFuncGetParamInfo":                {standin.CUDA120, standin.CUDA130},
		"hipGetDevicePropertiesR0600":       {standin.ROCm571, standin.ROCm60},
		"hipDeviceFlushGPUDirectRDMAWrites": {standin.ROCm72, standin.ROCm10},
	} {
		equal(t, symbol+" before", standin.Build(t, standin.Config{Version: versions[0]}).Has(symbol), false)
		equal(t, symbol+" after", standin.Build(t, standin.Config{Version: versions[1]}).Has(symbol), true)
		equal(t, symbol+" omitted", standin.Build(t, standin.Config{Version: versions[1], Omit: []string{symbol}}).Has(symbol), false)
	}
}

// A witness is a test that records its failures.
type witness struct {
	testing.TB
	failures []string
}

func (w *witness) Error(args ...any) { w.failures = append(w.failures, fmt.Sprint(args...)) }

func (w *witness) Fatalf(format string, args ...any) {
	w.Error(fmt.Sprintf(format, args...))
	runtime.Goexit()
}

// wantFailure runs a test that must fail, with a message that has the part.
func wantFailure(t *testing.T, part string, test func(testing.TB)) {
	t.Helper()
	g := NewWithT(t)
	standin.Build(t, standin.Config{Version: standin.ROCm10}) // skips where the witness would
	var w witness
	t.Run(part, func(t *testing.T) {
		w.TB = t
		done := make(chan struct{})
		go func() {
			defer close(done)
			test(&w)
		}()
		<-done
	})
	g.Expect(w.failures).To(HaveLen(1))
	g.Expect(w.failures[0]).To(ContainSubstring(part))
}

func TestUncollectedViolationFailsTheTest(t *testing.T) {
	wantFailure(t, "hipStreamLegacy", func(tb testing.TB) {
		standin.Build(tb, standin.Config{Version: standin.ROCm60}).Call("hipStreamQuery", 1)
	})
}

func TestBadConfigIsRefused(t *testing.T) {
	v := standin.ROCm10
	for part, config := range map[string]standin.Config{
		"no such version":    {},
		"negative":           {Version: v, Devices: -1},
		"no device 2":        {Version: v, Devices: 2, Visible: []int{2}},
		"no device 1":        {Version: v, Links: []standin.Link{{To: 1}}},
		"cannot omit hipFoo": {Version: v, Omit: []string{"hipFoo"}},
		"the limit is":       {Version: v, Devices: 10000},
	} {
		wantFailure(t, part, func(tb testing.TB) { standin.Build(tb, config) })
	}
}
