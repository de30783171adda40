package ur_test

import (
	"math"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func TestCloseRaisesOnlyTheCountersThatAreStillAwaited(t *testing.T) {
	g := NewWithT(t)
	adapter := null.New(null.Devices(1), null.Without(ur.CapabilityQueueCancel))
	owner, closing := Must(ur.Open(adapter)), Must(ur.Open(adapter))
	defer owner.Close()
	counters := Must(ur.AllocHost[int64](Must(owner.NewContext(owner.Devices()[0])), 2))
	values := Must(counters.Host())
	values[0], values[1] = 1, 0

	d := closing.Devices()[0]
	c := Must(closing.NewContext(d))
	q, adopted := Must(c.NewQueue(d)), Must(c.AdoptMemory(counters.Addr(), counters.Size()))
	Check(q.WaitValue(adopted.Slice(0, 8), 1))
	Check(q.WaitValue(adopted.Slice(8, 16), 1))
	Check(closing.Close())
	Await(t, "the closed runtime has no queue left", func() bool { return adapter.Usage().Queues == 0 })
	passed, stuck := atomic.LoadInt64(&values[0]), atomic.LoadInt64(&values[1])
	g.Expect(passed).To(BeEquivalentTo(1))
	g.Expect(stuck).To(BeEquivalentTo(math.MaxInt))
}
