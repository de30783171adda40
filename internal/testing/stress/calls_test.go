package stress

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/record"
	"github.com/urgo-project/urgo/ur"
)

// A callSet holds the calls that have succeeded, so that a test notices one that it has not caught up with.
type callSet struct{ sync.Map }

func (s *callSet) note(trace *ur.Trace) {
	if trace.Err == nil || trace.Call == ur.CallQueueNativeCalls { // which a runtime with a tracer refuses
		s.Store(trace.Call, true)
	}
}

// expectAdded fails for each call that is younger than the first release and was never made.
func (s *callSet) expectAdded(t *testing.T) {
	t.Helper()
	for _, call := range record.Added(t, "call", ur.CallValues()) {
		_, made := s.Load(call)
		NewWithT(t).Expect(made).To(BeTrue(), "%v never succeeds in this test; add a step that makes it", call)
	}
}
