// Package round rounds sizes and addresses to a multiple of a unit, such as a page or an alignment.
// The number must not be negative, and the unit must be positive.
package round

type integer interface{ ~int | ~uint64 | ~uintptr }

// Up returns the least multiple of unit that is at least n. The caller must rule out an overflow.
func Up[T integer](n, unit T) T { return Down(n+unit-1, unit) }

// Down returns the greatest multiple of unit that is at most n.
func Down[T integer](n, unit T) T {
	if unit&(unit-1) == 0 { // a power of two needs no division, which would slow every allocation
		return n &^ (unit - 1)
	}
	return n - n%unit
}
