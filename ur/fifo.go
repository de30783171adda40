package ur

import "slices"

// A fifo is a queue of values that allocates nothing in a steady state.
type fifo[T any] struct {
	items []T
	head  int
}

// all returns the values, oldest first, until the next change.
func (f *fifo[T]) all() []T { return f.items[f.head:] }

func (f *fifo[T]) push(item T) {
	if len(f.items) == cap(f.items) && f.head > len(f.items)/2 {
		f.items, f.head = slices.Delete(f.items, 0, f.head), 0
	}
	f.items = append(f.items, item)
}

func (f *fifo[T]) first() (item T, ok bool) {
	if f.head == len(f.items) {
		return item, false
	}
	return f.items[f.head], true
}

func (f *fifo[T]) pop() {
	clear(f.items[f.head : f.head+1])
	if f.head++; f.head == len(f.items) {
		f.items, f.head = f.items[:0], 0
	}
}

// remove takes out all()[i].
func (f *fifo[T]) remove(i int) { f.items = slices.Delete(f.items, f.head+i, f.head+i+1) }
