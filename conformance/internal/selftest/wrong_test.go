//go:build linux

package selftest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/testing/record"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur/driver"
)

// TestWrongAdapters has the suite catch each adapter, among the specs of one topic.
func TestWrongAdapters(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name  string
		flaw  flaw
		focus string
	}{
		{"devices share a UUID", inDevice[sameUUID](), "Info"},
		{"a missing capability has no reason", inDevice[noReason](null.Without(driver.CapabilityGraphs)), "Capabilities are each"},
		{"allocations are misaligned", inDevice[misaligned](), "Memory of kind"},
		{"free frees nothing", inDevice[idleFree]().slow(), "Memory of kind"},
		{"release releases nothing", inDevice[idleRelease]().slow(), "Lifetimes"},
		{"the first release ends every hold", inDevice[uncountedRelease]().slow(), "Lifetimes"},
		{"an adopted queue has a stream of its own", inDevice[ownStream](), "Native handles"},
		{"out of memory has the wrong code", inDevice[vagueAlloc](), "Memory runs out"},
		{"a failed build has the wrong code", inDevice[vagueBuild](), "Programs"},

		{"enable does nothing", inDevice[idleEnable](), "Peer kernels"},
		{"enable has its direction swapped", inDevice[swappedEnable](), "Peer kernels"},
		{"enable opens both directions", inDevice[twoWayEnable](), "Peer kernels have no access"},
		{"disable revokes nothing", inDevice[idleDisable](), "Peer kernels have no access"},
		{"disable revokes every peer", inDevice[sweepingDisable](), "Peer access"},
		{"the peer limit has the wrong code", inDevice[vagueEnable](null.MaxPeers(1)), "Peer access"},
		{"enable hides the access of other code", inDevice[quietEnable](), "Peer access"},
		{"peer info has its direction swapped", inDevice[swappedInfo](null.NoAccess(0, 1)), "Peer access"},
		{"atomics are claimed on every link", inDevice[boastedAtomics](null.NoAtomics(0, 1)), "Peer kernels count"},

		{"a copy is one byte short", inQueue[shortCopy](), "Copies"},
		{"a copy waits for the queue", inQueue[blockingCopy]().slow(), "Queues hold"},
		{"a copy within the host passes the queue by", inQueue[eagerHostCopy](), "Copies keep"},
		{"a 2D copy passes the queue by", inQueue[eagerRows](), "Copies keep"},
		{"a prefetch waits for the queue", inQueue[blockingPrefetch]().slow(), "Busy queues take prefetches"},
		{"a fill of host memory waits for the queue", inQueue[blockingHostFill]().slow(), "Busy queues take fills of registered"},
		{"a replay waits for the queue", inQueue[blockingGraph]().slow(), "Busy queues take replayed copies of host"},
		{"copies within a peer share one stream", inQueue[sharedPeerStream]().slow(), "Busy queues do not hold back"},
		{"a 2D copy adds its offset twice", inQueue[doubledOffset](), "Random commands"},
		{"a fill starts early", inQueue[earlyFill](), "Random commands"},
		{"a launch counts groups in 16 bits", inQueue[narrowLaunch](), "Launches"},
		{"finish hides a fault", inQueue[quietFinish](), "Launches fault"},
		{"a 2D copy drops its last row", inQueue[shortRows](), "Copies"},
		{"a 2D copy writes the gaps", inQueue[gaplessRows](), "Copies"},
		{"a fill swaps its bytes", inQueue[swappedFill](), "Fills"},
		{"a prefetch loses the contents", inQueue[lossyPrefetch](), "Memory keeps"},
		{"a launch has one axis", inQueue[flatLaunch](), "Launches"},
		{"a launch has no local memory", inQueue[noLocalMemory](), "Launches"},
		{"a launch cuts its last argument", inQueue[cutArguments](), "Launches"},
		{"finish returns early", inQueue[earlyFinish](), "Queues"},
		{"finish ignores its context", inQueue[deafFinish]().slow(), "Queues"},
		{"finish ignores its context, with no kernels", inQueue[deafFinish]().without(driver.CapabilityKernels).slow(), "Counters let the host"},
		{"finish ignores its context, with only host functions", inQueue[deafFinish]().without(driver.CapabilityKernels, driver.CapabilityCounters).slow(), "Host functions hold their"},
		{"a wait for a value has 32 bits", inQueue[narrowWait](), "Counters in device memory order"},
		{"a queue does not wait for the host's turn", inQueue[passedTurn](), "Host functions hold their"},
		{"finish waits for every queue", inQueue[globalFinish]().slow(), "Queues run independently"},
		{"a queue is always idle", inQueue[alwaysIdle](), "Queues"},
		{"cancel does nothing", inQueue[idleCancel]().slow(), "Queues drop"},
		{"a queue ignores the event it should wait for", inQueue[idleWaitFor](), "Events"},
		{"the host waits in place of the queue", inQueue[blockingWaitFor]().slow(), "Events"},
		{"an event is always done", inEvent[alwaysDone](), "Events"},
		{"the wait for an event returns early", inEvent[earlyWait](), "Events"},
		{"a query of an event blocks behind a wait", lockedEvents().slow(), "Busy queues answer"},
		{"times are in the wrong unit", inEvent[wrongUnit](), "Events measure"},
		{"events are never released", inEvent[immortalEvent]().slow(), "Events"},

		{"managed memory is called host", inDevice[managedAsHost](), "Pointers"},
		{"an interior pointer is its own base", inDevice[interiorBase](), "Pointers"},
		{"every pointer is the first device's", inDevice[ownPointers](), "Pointers"},
		{"an unknown pointer is an error", inDevice[strictPointers](), "Pointers"},
		{"registration rounds down to a page", inDevice[roundedRegistration](), "Pointers"},
		{"unregister does nothing", inDevice[idleUnregister]().slow(), "Pointers"},
		{"IPC memory opens at the wrong offset", inDevice[shiftedIPC](), "IPC"},
		{"IPC opens a private copy", inDevice[copiedIPC](), "IPC"},
		{"IPC memory is never closed", inDevice[idleCloseMemory]().slow(), "IPC"},
		{"a mapping is always writable", inDevice[alwaysWritable](), "Virtual memory"},
		{"mappings must have one size", inDevice[evenMappings](), "Virtual memory is opened to mappings"},
		{"unmap does nothing", inPhysical[idleUnmap](), "Virtual memory"},
		{"an exported descriptor is inherited", inDevice[inheritedExport](), "Sharing"},
		{"an import leaks a descriptor", inDevice[leakyImport](), "Sharing"},
		{"an import refuses descriptor 0", inDevice[noDescriptorZero](), "Sharing imports"},
		{"an import gives new memory", inDevice[blankImport](), "Sharing"},
		{"an import hides that its size is wrong", inDevice[lenientImport](), "Sharing refuses too large"},
		{"an import keeps its memory for ever", inDevice[immortalImport](), "Sharing gives the device"},
		{"a flush waits for the queue", inDevice[blockingFlush]().slow(), "RDMA"},
		{"a flush is claimed without a host path", inDevice[boastedFlush](), "RDMA"},
		{"a dma buf has only the first page", inDevice[shortDMABuf](), "RDMA"},
		{"a graph runs backwards", inDevice[reversedGraph](), "Command buffers as graphs"},
		{"a graph ignores updates", inGraph[idleUpdate](), "Command buffers as graphs"},
		{"a graph updates its first command", inGraph[misplacedUpdate](), "Command buffers as graphs"},
		{"a scattered copy drops its last block", inQueue[shortList](), "Scattered copies"},
		{"a scattered copy rounds sizes up", inQueue[roundedBlocks](), "Scattered copies"},
		{"a capture runs its commands", inQueue[idleCapture](), "Capture records"},
		{"the default stream is a new one", inDevice[ownDefaultStream](), "Native commands share"},
		{"a capture is denied", inQueue[hiddenCapture](), "Capture"},
		{"every command needs a detour", inQueue[needlessDetour](), "Capture records"},
		{"other code is lent the default stream", inQueue[lentDefaultStream](), "Native commands run"},
		{"a native graph has no handle", inDevice[namelessGraph](), "Capture has its like"},
		{"native calls have no functions", inQueue[missingCalls](), "Native handles come with"},
		{"a value is written in 32 bits", inQueue[narrowWrite]().slow(), "Counters in device memory order"},
		{"the host's turn comes early", inTurn[earlyTurn](), "Host functions do not start"},
		{"the host's turn never ends", inTurn[endlessTurn]().slow(), "Host functions run between"},
		{"a new IPC event is a plain one", inDevice[privateEvent]().slow(), "IPC events"},
		{"an opened IPC event is a new one", inDevice[blankEvent]().slow(), "IPC events"},
		{"a variable is listed as a kernel", inProgram[variablesAsKernels](), "Programs"},
		{"occupancy ignores the group", inKernel[sizelessOccupancy](), "Scheduling counts"},
		{"the low priority is refused", inDevice[noLowPriority](), "Scheduling"},
		{"an address that is taken is an error", inDevice[strictHint](), "Virtual memory"},
		{"a graph passes the queue by", inQueue[impatientGraph](), "Command buffers as graphs"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			r := runSuite(t, c.flaw.config(), focus(c.focus), "-ginkgo.fail-fast")
			failed := r.specs.WithState(types.SpecStateFailed)
			g.Expect(r.passed).To(BeFalse(), "no spec fails:\n%s", r.output)
			g.Expect(failed).NotTo(BeEmpty(), r.output)
			t.Logf("caught by %q: %.300s", failed[0].FullText(), failed[0].Failure.Message)
		})
	}
}

// TestEveryAddedOperationHasAWrongAdapter looks for a method of its name in the files of wrong adapters.
func TestEveryAddedOperationHasAWrongAdapter(t *testing.T) {
	unseen := map[driver.Op]string{
		driver.OpNativeCommandQueueLeave: "the suite cannot see a thread's current device",
		driver.OpDivisibleDeviceDivide:   "only package logical calls it",
	}
	var source []byte
	for _, path := range Must(filepath.Glob("wrong_*_test.go")) {
		source = append(source, Must(os.ReadFile(path))...)
	}
	for _, op := range record.Added(t, "op", driver.OpValues()) {
		_, method, _ := strings.Cut(op.String(), ".")
		if unseen[op] == "" {
			NewWithT(t).Expect(regexp.MustCompile(`(?m)^func \([^)]+\) `+method+`\(`).Match(source)).To(BeTrue(), "no wrong adapter overrides %v", op)
		}
	}
}

// TestRandomCommandsNameTheCulprit has a fill do its work and also spoil another allocation.
func TestRandomCommandsNameTheCulprit(t *testing.T) {
	t.Parallel()
	config := inQueue[strayFill]().config()
	config.Seed = 7
	r := runSuite(t, config, focus("Random commands .* few capabilities"))
	for _, part := range []string{
		"seed 7: the first to go wrong is command ", ", a fill of ", "the guard before pooled device memory on null:0 has wrong data",
	} {
		r.mustFail(t, part)
	}
}
