package vm

import "github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"

// The simulator has no caches, so what only steers them is decoded and then dropped.

const (
	evictions     = ".L1::evict_normal .L1::evict_unchanged .L1::evict_first .L1::evict_last .L1::no_allocate"
	priorities    = ".L2::evict_normal .L2::evict_unchanged .L2::evict_first .L2::evict_last"
	prefetchSizes = ".L2::64B .L2::128B .L2::256B"
)

// loadHints takes a load's hints, and reports whether the load goes past a GPU's first
// cache, as a load must that waits for another block.
func (d *decoder) loadHints() (pastCache bool) {
	pastCache = listed(d.choice(".ca .cg .cs .lu .cv"), ".cg .cv")
	d.flag(".nc")
	d.flag(evictions)
	d.flag(priorities)
	d.flag(prefetchSizes)
	return pastCache
}

func (d *decoder) storeHints() (pastCache bool) {
	pastCache = listed(d.choice(".wb .cg .cs .wt"), ".cg .wt")
	d.flag(evictions)
	d.flag(priorities)
	return pastCache
}

// prefetch only steers caches, and is harmless at any address.
func (d *decoder) prefetch() {
	d.need(".L1 .L2 .L2::evict_last .L2::evict_normal")
	d.unusedAddress(".global .local")
}

// unusedAddress takes an address, in one of the spaces, at which nothing is accessed.
func (d *decoder) unusedAddress(spaces string) {
	d.space(spaces)
	if address := d.address(); address.Kind == syntax.Name {
		d.named(address.Name, b32)
	}
}

// cachePolicy takes .L2::cache_hint, and the policy that is then the last operand.
func (d *decoder) cachePolicy() {
	if last := len(d.operands) - 1; last >= 0 && d.flag(".L2::cache_hint") {
		d.sourceOf(d.operands[last], b64)
		d.operands = d.operands[:last]
	}
}

// createPolicy gives 0 for every policy. What its bits mean is not documented.
func (d *decoder) createPolicy() {
	out, kind := d.out(d.typ(".b64")), d.need(".fractional .range .cvt")
	if kind == ".cvt" {
		d.need(".L2")
		d.in(b64)
	} else {
		d.need(priorities)
		d.flag(".L2::evict_first .L2::evict_unchanged")
	}
	if kind == ".range" {
		d.unusedAddress(".global")
		d.in(u32)
		d.in(u32)
	} else if kind == ".fractional" && len(d.operands) > 0 {
		d.in(f32)
	}
	d.move(out, d.constant(0))
}

// cacheLine decodes applypriority and discard. Discarded bytes are undefined, so they may as well stay.
func (d *decoder) cacheLine() {
	const lineSize = 128
	if d.opcode == "discard" {
		d.need(".L2")
	} else {
		d.need(".L2::evict_normal")
	}
	d.unusedAddress(".global")
	if size := d.number(); size != lineSize {
		d.invalid("a cache line has %d bytes, not %d", lineSize, size)
	}
}
