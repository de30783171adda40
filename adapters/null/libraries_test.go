package null_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// In each case one queue writes the start of three pages, and another, unordered, fills a byte.
func TestTheSanitizerSeesBlocksAndOtherCodesWork(t *testing.T) {
	g := NewWithT(t)
	blocks := []ur.Block{{Dst: 0, Size: 16}, {Dst: 64, Size: 16}, {Dst: 128, Size: 16}}
	type write func(*ur.Queue) error
	for name, submit := range map[string]func(*ur.Queue, write) error{
		"directly": func(q *ur.Queue, w write) error { return w(q) },
		"by a library": func(q *ur.Queue, w write) error {
			return q.Do(func(stream uintptr) error { return w(terse.Must(q.Context().AdoptQueue(q.Device(), stream))) })
		},
		"in a replay": func(q *ur.Queue, w write) error {
			b := terse.Must(q.Context().NewCommandBuffer(q.Device()))
			return errors.Join(q.Capture(b, func(uintptr) error { return w(q) }), q.Replay(b))
		},
		"on the default stream": func(q *ur.Queue, w write) error {
			byDefault := terse.Must(q.Context().AdoptQueue(q.Device(), 0))
			return errors.Join(w(byDefault), q.WaitFor(terse.Must(byDefault.Record())))
		},
	} {
		for filled, races := range map[int]bool{79: true, 80: false} {
			rt := terse.Must(ur.Open(null.New(null.Sanitize())))
			d := rt.Devices()[0]
			c := terse.Must(rt.NewContext(d))
			q, other := terse.Must(c.NewQueue(d)), terse.Must(c.NewQueue(d))
			dst, src := terse.Must(c.AllocDevice(d, 256)), terse.Must(c.AllocDevice(d, 16))
			terse.Check(errors.Join(q.Fill(src, []byte{1}), q.Finish(t.Context())))
			err := errors.Join(
				submit(q, func(on *ur.Queue) error { return on.CopyBlocks(dst, src, blocks) }),
				other.Fill(dst.Slice(filled, filled+1), []byte{2}), q.Finish(t.Context()), other.Finish(t.Context()))
			g.Expect(errors.Is(err, ur.ErrDeviceFault)).To(Equal(races), "%v, filled %v", name, filled)
			if !races {
				g.Expect(err).NotTo(HaveOccurred(), "%v, filled %v", name, filled)
			}
			_ = rt.Close() // it repeats a fault
		}
	}
}
