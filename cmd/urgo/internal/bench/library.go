package bench

import (
	"cmp"
	"fmt"
	"path/filepath"
)

// A library is the C side in our own process. One call makes and times a whole batch, so
// entering C is no part of its figure.
type library struct {
	rig *rig
	// These are the reference_ functions of reference/reference.c.
	open       func(context, kernel, device, other, pinned uintptr, pageable []byte)
	borrow     func(streams *[threads]uintptr)
	timeBatch  func(work string, size int, warmUp, count int32) int64
	layersTake func(size int) int64
	undoOpen   func()
	failure    func() string
}

func loadLibrary(r *rig, path string) (*library, error) {
	path, err := filepath.Abs(path) // the loader would search for a bare name
	if err != nil {
		return nil, err
	}
	l := &library{rig: r}
	if err := l.bind(path); err != nil {
		return nil, fmt.Errorf("loading the reference library: %w", err)
	}
	context, contextErr := r.c.Native(r.d)
	kernel, kernelErr := r.kernel.Native(r.d)
	if err := cmp.Or(contextErr, kernelErr); err != nil {
		return nil, err
	}
	l.open(context, kernel, r.device.Addr(), r.other.Addr(), r.pinned.Addr(), r.slice) // the rig outlives the library's use
	return l, l.err()
}

func (l *library) batch(work workload) (float64, error) {
	var took int64
	err := l.onOurStreams(func() { took = l.timeBatch(work.twin, work.bytes, int32(warmUp(work.count)), int32(work.count)) })
	return float64(took), err
}

// onOurStreams lends the streams of all the rig's queues for one call. Queue.Native would
// expose them for good, and so change what our own side measures.
func (l *library) onOurStreams(call func()) error {
	streams := new([threads]uintptr)
	var lendFrom func(i int) error
	lendFrom = func(i int) error {
		if i == len(streams) {
			l.borrow(streams)
			call()
			return nil
		}
		return l.rig.queues[i].Do(func(stream uintptr) error {
			streams[i] = stream
			return lendFrom(i + 1)
		})
	}
	return cmp.Or(lendFrom(0), l.err(), l.rig.finish())
}

func (l *library) close() error {
	l.undoOpen()
	return l.err()
}

func (l *library) err() error {
	if failure := l.failure(); failure != "" {
		return fmt.Errorf("the reference library failed: %s", failure)
	}
	return nil
}
