package stream

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur/driver"
)

// A stuckQueue has other code's work that never ends, and blocks in Record until it is let go.
type stuckQueue struct {
	driver.Queue
	entered, letGo chan struct{}
}

func (q stuckQueue) Record(driver.Event) error {
	q.entered <- struct{}{}
	<-q.letGo
	return nil
}

type stuckEvent struct{ driver.Event }

func (stuckEvent) Done() (bool, error) { return false, nil }

type stuckDevice struct{ driver.Device }

func (stuckDevice) NewEvent(bool) (driver.Event, error) { return stuckEvent{}, nil }

func TestOtherCodesWorkCountsThroughoutTheChangeToTrusted(t *testing.T) {
	var g Group
	q := stuckQueue{entered: make(chan struct{}, 2), letGo: make(chan struct{})}
	s := g.NewStream(NewDevice(stuckDevice{}, new(Traffic), false, func(err error) error { return err }), q, true)
	s.alive.RLock() // as a poll does, which Trust has to wait for
	trusting := make(chan error)
	go func() { trusting <- s.Trust() }()
	for s.mode.Load() != trusted {
		NewWithT(t).Expect(g.Finished()).To(BeFalse(), "the stream looks finished before the change")
	}
	waiting := g.Finished()
	s.alive.RUnlock()
	<-q.entered
	recording := g.Finished()
	close(q.letGo)
	err := <-trusting
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(waiting).To(BeFalse())
	NewWithT(t).Expect(recording).To(BeFalse())
	NewWithT(t).Expect(g.Finished()).To(BeFalse())
}
