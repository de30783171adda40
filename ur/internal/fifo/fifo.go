// Package fifo has a first-in, first-out list that allocates nothing in a steady state.
package fifo

import "slices"

// List holds values in the order of their arrival. The zero value is empty.
type List[T any] struct {
	items []T
	head  int
}

// All returns the values, oldest first. The slice is valid until the list changes.
func (l *List[T]) All() []T { return l.items[l.head:] }

// Len returns the number of values.
func (l *List[T]) Len() int { return len(l.items) - l.head }

// Oldest points at the first value of a list that is not empty.
func (l *List[T]) Oldest() *T { return &l.items[l.head] }

// Push adds a zero value at the end, for the caller to fill in.
func (l *List[T]) Push() *T {
	if len(l.items) == cap(l.items) && l.head > len(l.items)/2 {
		l.items, l.head = slices.Delete(l.items, 0, l.head), 0
	}
	var zero T
	l.items = append(l.items, zero)
	return &l.items[len(l.items)-1]
}

// Remove takes out All()[i], which is quick at either end.
func (l *List[T]) Remove(i int) {
	if i > 0 {
		l.items = slices.Delete(l.items, l.head+i, l.head+i+1)
		return
	}
	var zero T
	l.items[l.head] = zero
	l.head++
	if l.head == len(l.items) {
		l.items, l.head = l.items[:0], 0
	}
}
