package gpu_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// Stream 0 is that of the thread's current context, which may be another device's.
func TestTheDefaultStreamIsNeverUsedWithoutItsContext(t *testing.T) {
	g, m := NewWithT(t), start(t, standin.Config{Version: standin.CUDA130, Devices: 2})
	q := Must(m.AdoptQueue(m.devices[1], 0))
	g.Expect(ErrOf(q.NativeCalls())).To(MatchError(ur.ErrUnsupportedFeature))
}
