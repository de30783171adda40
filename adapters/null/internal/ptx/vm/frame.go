package vm

import "unsafe"

// A frame is one call of a function by some lanes.
type frame struct {
	function  *function
	registers []register
	memory    []byte   // the local variables of each lane in turn
	taints    []*taint // by register; nil until one holds unset bits
	stacks    *[warpSize]stack
	sites     []site // shared with the block's other frames of the function
	users     mask
	stamp     uint64 // tells this call from all others in the block

	caller   *frame
	site     *callSite
	returnPC int
	depth    int
	base     uint64 // of its local addresses
}

// A pool is what a block keeps for one function.
type pool struct {
	spare []*frame
	sites []site
}

// startFrame returns a frame for the given lanes. Its contents are those of its last use.
func (w *warp) startFrame(f *function, users mask, base uint64) *frame {
	b := w.block
	if b.pools[f.index] == nil {
		b.pools[f.index] = &pool{sites: make([]site, f.sites)}
	}
	var fr *frame
	if p := b.pools[f.index]; len(p.spare) > 0 {
		fr, p.spare = p.spare[len(p.spare)-1], p.spare[:len(p.spare)-1]
	} else {
		fr = w.newFrame(f, users.first())
	}
	fr.users, fr.base, fr.stamp = users, base, b.newStamp()
	if fr.taints != nil {
		fr.taints = nil
	}
	for _, p := range f.fresh {
		p.fill(w, fr, &fr.registers[p.register])
	}
	if fr.stacks != nil {
		for lane := range fr.stacks {
			fr.stacks[lane].keep(0, f.locals.end)
		}
	}
	return fr
}

func (w *warp) newFrame(f *function, lane int) *frame {
	w.block.charge(lane, f.registers*int(unsafe.Sizeof(register{}))+warpSize*f.locals.size)
	fr := &frame{
		function:  f,
		registers: make([]register, f.registers),
		memory:    make([]byte, warpSize*f.locals.size),
		sites:     w.block.pools[f.index].sites,
	}
	if f.allocates {
		w.block.charge(lane, int(unsafe.Sizeof(*fr.stacks)))
		fr.stacks = new([warpSize]stack)
	}
	for _, p := range f.lasting {
		p.fill(w, fr, &fr.registers[p.register])
	}
	return fr
}

// charge counts bytes towards the launch's limit.
func (b *block) charge(lane, size int) {
	if b.working.Add(int64(size)) > MaxWorkingSize {
		b.running.fail(lane, "the registers and local memory of the running blocks are over the limit of %d bytes", MaxWorkingSize)
	}
}

// leave takes lanes out of a frame, and keeps it for reuse once it is empty.
func (b *block) leave(fr *frame, users mask) {
	fr.users &^= users
	if fr.users == 0 {
		p := b.pools[fr.function.index]
		p.spare = append(p.spare, fr)
	}
}
