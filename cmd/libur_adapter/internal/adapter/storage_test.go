package adapter

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// sharedBuffer returns a buffer of two bytes, and a queue on each of its two devices.
func sharedBuffer(t *testing.T) (b *buffer, first, second *queue) {
	g := NewWithT(t)
	t.Setenv("URGO_ADAPTER", "null")
	t.Setenv("URGO_TOPOLOGY", "")
	link := &abi.Link{Stamp: abi.Stamp, Backend: abi.BackendCUDA}
	var h abi.Handle
	made := func(err error) abi.Handle {
		g.Expect(err).NotTo(HaveOccurred())
		o := lookup[counted](h)
		t.Cleanup(func() { g.Expect(release(o)).To(Succeed()) })
		return h
	}
	err := open(link)
	h = link.Adapter
	devices := lookup[*adapter](made(err)).devices[:2]
	c := lookup[*context](made(contextCreate(devices, nil, &h)))
	first = lookup[*queue](made(queueCreate(c, devices[0], nil, &h)))
	second = lookup[*queue](made(queueCreate(c, devices[1], nil, &h)))
	return lookup[*buffer](made(memBufferCreate(c, 0, 2, nil, &h))), first, second
}

func TestAMigrationTakesAWriteThatIsStillBeingSubmitted(t *testing.T) {
	g := NewWithT(t)
	b, first, second := sharedBuffer(t)
	value, at := pinned[[2]byte](t)
	*value = [2]byte{1, 2}

	w, other := first.fillBuffer(b, at, 1, 0, 1), make(chan error, 1)
	fill := w.run
	w.run = func(q *ur.Queue) error {
		go func() { other <- enqueueMemBufferWrite(second, b, true, 1, 1, at+1, nil, nil) }()
		time.Sleep(50 * time.Millisecond) // for the other device to overtake, if it can
		return fill(q)
	}
	g.Expect(first.perform(order{blocking: true}, w)).To(Succeed())
	g.Expect(<-other).To(Succeed())

	*value = [2]byte{}
	g.Expect(enqueueMemBufferRead(first, b, true, 0, 2, at, nil, nil)).To(Succeed())
	g.Expect(*value).To(Equal([2]byte{1, 2}))
}

func TestNativeHandlesOfABufferLeaveNothingBehind(t *testing.T) {
	g := NewWithT(t)
	b, first, _ := sharedBuffer(t)
	for range 10 {
		g.Expect(memGetNativeHandle(b, first.device, new(uintptr))).To(Succeed())
	}
	g.Expect(len(b.store.writers)).To(BeNumerically("<=", 1))
}
