//go:build linux

package selftest

import (
	"slices"

	"github.com/urgo-project/urgo/ur/driver"
)

type shortList struct{ queue }

func (q shortList) CopyBlocks(dst, src driver.Span, blocks []driver.Block) error {
	return q.queue.CopyBlocks(dst, src, blocks[:len(blocks)-1])
}

type roundedBlocks struct{ queue }

func (q roundedBlocks) CopyBlocks(dst, src driver.Span, blocks []driver.Block) error {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		blocks[i].Size += blocks[i].Size % 2
	}
	return q.queue.CopyBlocks(dst, src, blocks)
}

type idleCapture struct{ queue }

func (idleCapture) BeginCapture() error               { return nil }
func (idleCapture) EndCapture() (driver.Graph, error) { return nil, nil }

type ownDefaultStream struct{ device }

func (d ownDefaultStream) DefaultQueue() (driver.Queue, error) { return d.NewQueue() }

type hiddenCapture struct{ queue }

func (hiddenCapture) Capturing() (bool, error) { return false, nil }

type needlessDetour struct{ queue }

func (needlessDetour) NeedsDetour(driver.Command, bool) bool { return true }

type lentDefaultStream struct{ queue }

func (q lentDefaultStream) Enter() (stream, previous uintptr, err error) {
	_, previous, err = q.queue.Enter()
	return 0, previous, err
}

type namelessGraph struct{ device }

func (d namelessGraph) NewNativeGraph() (driver.Graph, uintptr, error) {
	graph, _, err := d.device.NewNativeGraph()
	return graph, 0, err
}

type missingCalls struct{ queue }

func (q missingCalls) NativeCalls() (driver.NativeCalls, error) {
	return driver.NativeCalls{Stream: q.Native()}, nil
}
