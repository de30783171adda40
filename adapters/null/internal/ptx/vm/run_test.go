package vm

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const storeResult = " st.global.u32 [%rd1], %r1;"

// programs run as one block of 40 threads, each of which leaves one word.
var programs = map[string]struct {
	text string
	want func(thread uint32) uint32
}{
	"threads meet again after a branch that is out of line": {
		kernel("and.b32 %r2, %r0, 1; setp.eq.u32 %p1, %r2, 0; @%p1 bra cold; join: activemask.b32 %r1;" + storeResult + "ret; cold: bra join;"),
		wholeWarp,
	},
	"threads meet again after a loop whose exit comes first": {
		kernel("mov.u32 %r2, %r0; bra head; done: activemask.b32 %r1;" + storeResult +
			"ret; body: sub.u32 %r2, %r2, 1; head: setp.eq.u32 %p1, %r2, 0; @%p1 bra done; bra body;"),
		wholeWarp,
	},
	"threads meet again after returning at different times": {
		".func f(.reg .b32 n) { .reg .pred p; top: setp.eq.u32 p, n, 0; @p ret; sub.u32 n, n, 1; bra top; }" +
			kernel("call f, (%r0); activemask.b32 %r1;"+storeResult),
		wholeWarp,
	},
	"a jump table": {
		kernel("rem.u32 %r2, %r0, 3; table: .branchtargets a, b, c; mov.u32 %r1, 0; brx.idx %r2, table;" +
			"a: add.u32 %r1, %r1, 1; b: add.u32 %r1, %r1, 1; c:" + storeResult),
		func(thread uint32) uint32 { return 2 - thread%3 },
	},
	"an alias, numbers for arguments and a result in a register": {
		".func (.reg .b32 r) f(.reg .b32 a, .param .b32 b) { ld.param.u32 r, [b]; mul.lo.u32 r, r, a; }" +
			".func (.reg .b32 r) g(.reg .b32 a, .param .b32 b); .alias g, f;" + kernel("call (%r1), g, (%r0, 7);"+storeResult),
		func(thread uint32) uint32 { return 7 * thread },
	},
	"exit inside a call releases a barrier": {
		".func leave() { exit; }" + kernel("setp.ge.u32 %p1, %r0, 20; @%p1 call leave; bar.red.popc.u32 %r1, 0, !%p1;"+storeResult),
		func(thread uint32) uint32 { return 20 * uint32(truth(thread < 20)) },
	},
	"a shuffle without .sync takes the active lanes": {
		kernel("shfl.bfly.b32 %r1, %r0, 1, 31;" + storeResult),
		func(thread uint32) uint32 { return thread ^ 1 },
	},
	"an address is packed into bytes": {
		".const .u32 c[2] = {1, 9}; .global .align 1024 .u8 p[8] = {0xff(generic(c)+4), 0xff00(generic(c)+4), 0xff0000(generic(c)+4), " +
			"0xff000000(generic(c)+4), 0, 0, 0xff000000000000(generic(c)), 0xff00000000000000(generic(c))};" +
			kernel("ld.global.u64 %rd2, [p]; ld.u32 %r1, [%rd2]; isspacep.const %p1, %rd2; @%p1"+storeResult),
		func(uint32) uint32 { return 9 },
	},
	"lanes of one load reach different spaces": {
		kernel(".shared .u32 s; .local .u32 l; st.shared.u32 [s], 5; st.local.u32 [l], %r0; cvta.shared.u64 %rd2, s; cvta.local.u64 %rd3, l;" +
			"setp.lt.u32 %p1, %r0, 9; selp.b64 %rd2, %rd2, %rd3, %p1; ld.u32 %r1, [%rd2];" + storeResult),
		func(thread uint32) uint32 { return uint32(choose(thread < 9, 5, uint64(thread))) },
	},
	"an instruction overwrites its own guard": {
		kernel("setp.lt.u32 %p1, %r0, 9; mov.pred %p2, 0; @%p1 setp.gt.u32 %p1|%p2, %r0, 99; selp.u32 %r1, 1, 0, %p2;" + storeResult),
		func(thread uint32) uint32 { return uint32(truth(thread < 9)) },
	},
	"a vector atomic adds each element, and returns the old ones": {
		".global .align 8 .f32 sums[80] = {1.0, 2.0};" + kernel("mov.u64 %rd2, sums; mad.wide.u32 %rd2, %r0, 8, %rd2; cvt.rn.f32.u32 %r2, %r0; mov.f32 %r3, 0.5;"+
			"atom.global.add.v2.f32 {%r3, %r2}, [%rd2], {%r2, %r3}; ld.v2.f32 {%r4, %r5}, [%rd2];"+
			"fma.rn.f32 %r1, %r5, 1000.0, %r4; fma.rn.f32 %r1, %r2, 100.0, %r1; fma.rn.f32 %r1, %r3, 10.0, %r1; cvt.rzi.u32.f32 %r1, %r1;"+storeResult),
		func(thread uint32) uint32 { return uint32(choose(thread == 0, 2711, 500+uint64(thread))) },
	},
	"allocas of each thread's own size, below a call that has its own": {
		".func (.reg .b32 r) f(.reg .b64 p) { .local .u32 l; .reg .b64 q; st.local.u32 [l], 1; alloca.u64 q, 4, 65536; st.local.u32 [q], 2;" +
			"ld.local.u32 r, [p]; and.b64 q, q, 65535; .reg .b32 low; cvt.u32.u64 low, q; add.u32 r, r, low; }" +
			kernel("mov.u32 %r2, %r0; more: mad.wide.u32 %rd3, %r2, 4, 4; alloca.u64 %rd2, %rd3; add.u64 %rd2, %rd2, %rd3; sub.u64 %rd2, %rd2, 4;"+
				"st.local.u32 [%rd2], %r2; setp.gt.u32 %p1, %r2, 9; sub.u32 %r2, %r2, 10; @%p1 bra more; call (%r1), f, (%rd2);"+storeResult),
		func(thread uint32) uint32 { return thread % 10 },
	},
	"stackrestore makes room": {
		kernel("mov.u32 %r1, 0; more: stacksave.u32 %r2; alloca.u32 %r3, 400000; st.local.u32 [%r3+399996], %r1; ld.local.u32 %r1, [%r3+399996];" +
			"stackrestore.u32 %r2; add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 5; @%p1 bra more;" + storeResult),
		func(uint32) uint32 { return 5 },
	},
	"printf counts its arguments": {
		".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a); .global .b8 format[] = {37, 100, 37, 102, 0};" +
			kernel(".local .align 8 .b8 args[16]; cvta.local.u64 %rd2, args; call (%r1), vprintf, (format, %rd2);"+storeResult),
		func(uint32) uint32 { return 2 },
	},
}

func wholeWarp(thread uint32) uint32 { return uint32(choose(thread < 32, 0xffffffff, 0xff)) }

func TestPrograms(t *testing.T) {
	for name, c := range programs {
		g, want := NewWithT(t), make([]uint32, 40)
		for i := range want {
			want[i] = c.want(uint32(i))
		}
		memory, err := execute(t.Context(), c.text, 1, len(want))
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(memory.words(len(want))).To(Equal(want), name)
	}
}

// faults run as one block of 64 threads. Each goes wrong on line 3.
var faults = map[string]struct {
	text   string
	thread int
	want   string
}{
	"past a shared array": {
		kernel(".shared .u32 a[40], b[40]; mov.u32 %r2, a; mov.u32 %r3, b; mad.lo.u32 %r2, %r0, 4, %r2;\n st.shared.u32 [%r2], 1;"), 40,
		"write of 4 bytes at the shared address 0x120040a0, out of bounds at offset 160 of the shared variable a (160 bytes)",
	},
	"before a shared array":   {kernel(".shared .u32 a[4];\n ld.u32 %r1, [a-4];"), 0, "out of bounds at offset -4 of the shared variable a"},
	"past dynamic memory":     {".extern .shared .b8 d[];" + kernel("\n ld.shared.u32 %r1, [d+64];"), 0, "offset 64 of the shared variable of dynamic size (64 bytes)"},
	"past a local array":      {kernel(".local .u8 a[6];\n st.local.u32 [a+4], 0;"), 0, "out of bounds at offset 4 of the local variable a (6 bytes)"},
	"past a constant":         {".const .u32 c;" + kernel("\n ld.const.u32 %r1, [c+4];"), 0, "out of bounds at offset 4 of the const variable c"},
	"past a parameter":        {kernel("\n ld.param.u32 %r1, [out+8];"), 0, "out of bounds at offset 8 of the param variable out"},
	"a null shared pointer":   {kernel("\n ld.shared.u32 %r1, [0];"), 0, "outside every variable"},
	"misaligned shared":       {kernel(".shared .u32 a[8];\n ld.shared.v2.u32 {%r1, %r2}, [a+4];"), 0, "at offset 4 of the shared variable a (32 bytes): the address is misaligned"},
	"misaligned global":       {kernel("\n ld.global.u64 %rd2, [%rd1];"), 1, "0x100000004 is misaligned"},
	"a write to a constant":   {".const .u32 c;" + kernel("\n st.u32 [c], 1;"), 0, "the memory is read-only"},
	"a write to a parameter":  {kernel("\n st.param.u32 [out], 1;"), 0, "the memory is read-only"},
	"the wrong space":         {kernel(".local .u32 l;\n ld.shared.u32 %r1, [l];"), 0, "the instruction is for shared memory"},
	"an atomic on local":      {kernel(".local .u32 l;\n atom.add.u32 %r1, [l], 1;"), 0, "local memory has no atomics"},
	"a trap":                  {kernel("setp.eq.u32 %p1, %r0, 37;\n @%p1 trap;"), 37, "executed a trap"},
	"a wild call":             {kernel("any: .callprototype _ ();\n call %rd0, any;"), 0, "0x100000000, which is not the address of a function"},
	"a call of another type":  {".func f(.param .b32 a) { }" + kernel("any: .callprototype _ (); mov.u64 %rd2, f;\n call %rd2, any;"), 0, "does not match"},
	"a call of tensor code":   {".func f() { wgmma; }" + kernel("any: .callprototype _ (); mov.u64 %rd2, f;\n call %rd2, any;"), 0, "the instruction wgmma"},
	"endless recursion":       {"\n .func f() { call f; }" + kernel("call f;"), 0, "deeper than the limit of 1024"},
	"a jump past a table":     {kernel("table: .branchtargets a; a:\n brx.idx %r0, table;"), 1, "index 1 is outside"},
	"barrier 16":              {kernel("\n bar.sync 16;"), 0, "there is no barrier 16"},
	"a lane outside its mask": {kernel("\n shfl.sync.idx.b32 %r1, %r0, 0, 31, 0xffff;"), 16, "lane 16 is not in its member mask 0xffff"},
	"a local of a call that has returned": {
		".func (.reg .b64 p) f() { .local .u32 gone; cvta.local.u64 p, gone; }" + kernel("call (%rd2), f;\n ld.u32 %r1, [%rd2];"), 0, "outside every variable",
	},
	"past an alloca": {
		kernel("sub.u32 %r2, 70, %r0; alloca.u32 %r2, %r2;\n st.local.u8 [%r2+9], 0;"), 61, "out of bounds at offset 9 of the local variable from alloca (9 bytes)",
	},
	"an alloca after stackrestore": {kernel("stacksave.u64 %rd2; alloca.u64 %rd3, 8; stackrestore.u64 %rd2;\n st.local.u8 [%rd3], 0;"), 0, "outside every variable"},
	"a wild stackrestore":          {kernel("\n stackrestore.u64 %rd0;"), 0, "not a value that stacksave gave"},
	"a huge alloca":                {kernel("\n alloca.u64 %rd2, -1;"), 0, "over the limit of 524288 bytes"},
	"warps at different barriers": {
		kernel("shr.u32 %r2, %r0, 5;\n bar.sync %r2;"), 0, "can never complete, since every thread of the block has ended or waits: " +
			"32 at PTX line 3 (bar.sync) for 64 threads at barrier 0; 32 at PTX line 3 (bar.sync) for 64 threads at barrier 1",
	},
	"a barrier for too many":    {kernel("\n bar.sync 1, 96;"), 0, "64 at PTX line 3 (bar.sync) for 96 threads at barrier 1"},
	"a barrier for half a warp": {kernel("\n bar.sync 1, 16;"), 0, "16 threads are not whole warps"},
	"two counts for a barrier":  {kernel("and.b32 %r2, %r0, 32; add.u32 %r2, %r2, 64;\n bar.sync 1, %r2;"), 32, "expects 96 threads there, and another expects 64"},
	"a shuffle against a barrier": {
		kernel("setp.eq.u32 %p1, %r0, 5;\n @%p1 bar.warp.sync -1; bar.sync 0;"), 0, "1 at PTX line 3 (bar.warp.sync) for the lanes 0xffffffff of their warp",
	},
	"a failed assertion": {
		".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);" +
			".global .b8 x[] = {120, 0}; .global .b8 y[] = {121, 0};" + kernel("\n call __assertfail, (x, y, 12, y, 1);"), 0, "y:12: y: assertion `x` failed",
	},
}

func TestFaults(t *testing.T) {
	g := NewWithT(t)
	for name, c := range faults {
		_, err := execute(t.Context(), c.text, 1, 64)
		fault, ok := errors.AsType[*Fault](err)
		g.Expect(ok).To(BeTrue(), name)
		g.Expect(fault.Kernel).To(Equal("k"), name)
		g.Expect(fault.Thread).To(Equal([3]int{c.thread}), name)
		g.Expect(fault.Place).To(HavePrefix("PTX line 3 ("), name)
		g.Expect(err).To(MatchError(ContainSubstring(c.want)), name)
	}
}

func TestAFaultNamesTheSourceLine(t *testing.T) {
	_, err := execute(t.Context(), `.file 1 "a.cu"`+kernel("mov.u32 %r2, %ctaid.x; setp.eq.u32 %p1, %r2, 2; .loc 1 17 3 @%p1 trap;"), 5, 1)
	NewWithT(t).Expect(err).To(MatchError(`kernel "k", thread (0, 0, 0) of block (2, 0, 0), PTX line 2 (trap), a.cu:17: the thread executed a trap`))
}

func TestAFaultStopsTheOtherBlocks(t *testing.T) {
	_, err := execute(t.Context(), kernel("mov.u32 %r2, %ctaid.x; setp.eq.u32 %p1, %r2, 5; @%p1 trap; wait: nanosleep.u32 9; bra wait;"), 1<<30, 64)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("executed a trap")))
}

// A GPU starts blocks in order, so a kernel may have each wait for an earlier one.
func TestLaterBlocksDoNotCrowdOutEarlierOnes(t *testing.T) {
	g := NewWithT(t)
	k, memory, err := decode(kernel("mov.u32 %r2, %ctaid.x; setp.eq.u32 %p1, %r2, 5; @%p1 trap; wait: nanosleep.u32 9; bra wait;"))
	g.Expect(err).NotTo(HaveOccurred())
	deadline, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	r := k.newRun(memory.launch(1<<30, 1))
	r.ctx, r.stop = context.WithCancelCause(deadline)
	early := r.take()
	r.hired.Store(MaxRunningBlocks)
	r.start(early)
	r.workers.Wait()
	g.Expect(context.Cause(r.ctx)).To(MatchError(ContainSubstring("executed a trap")))
	late := r.take()
	g.Expect(late.end - late.next).To(BeEquivalentTo(1))
}

// CUB's scans publish a flag and a sum as one vector, with no fence.
func TestOtherBlocksSeeAnOrderedVectorWhole(t *testing.T) {
	g := NewWithT(t)
	for _, kind := range []string{"relaxed.gpu", "volatile", "cg"} {
		k, memory, err := decode(kernel(strings.ReplaceAll(`
			mov.u32 %r2, %ctaid.x; setp.eq.u32 %p1, %r2, 0; mov.u32 %r3, 0;
		again:
			add.u32 %r3, %r3, 1;
			@%p1 st.KIND.v2.u32 [%rd0], {%r3, %r3};
			ld.KIND.v2.u32 {%r4, %r5}, [%rd0]; setp.ne.u32 %p2, %r4, %r5; @%p2 trap;
			setp.lt.u32 %p3, %r3, 100000; @%p3 bra again;`, "KIND", kind)))
		g.Expect(err).NotTo(HaveOccurred())
		launch := memory.launch(2, 1)
		launch.Memory = func(context.Context) Memory { return windowed{memory} }
		g.Expect(k.Run(t.Context(), launch)).To(Succeed(), kind)
	}
}

func TestWorkingMemoryIsLimited(t *testing.T) {
	k, memory, err := decode(kernel(".local .b8 a[4096];"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	r := k.newRun(memory.launch(1, 1))
	r.working.Store(MaxWorkingSize - 4096)
	NewWithT(t).Expect(r.execute(t.Context())).To(MatchError(ContainSubstring("over the limit of 2147483648 bytes")))
}

func TestEndlessKernelsCanBeCanceled(t *testing.T) {
	for _, c := range []struct {
		code   string
		blocks int
	}{{"top: bra top;", 2}, {"top: bar.sync 0; bra top;", 2}, {"top: ld.volatile.u32 %r1, [%rd0]; bra top;", 50}, {"", 1<<31 - 1}} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := execute(ctx, kernel(c.code), c.blocks, 64)
		cancel()
		NewWithT(t).Expect(err).To(MatchError(context.DeadlineExceeded), c.code)
	}
}

func TestBlocksCanWaitForBlocksThatHaveNotStarted(t *testing.T) {
	for _, poll := range []string{"ld.acquire.gpu.u32 %r1, [%rd0];", "atom.or.b32 %r1, [%rd0], 0; bar.sync 0;", "membar.gl; ld.u32 %r1, [%rd0];"} {
		blocks := uint32(runtime.GOMAXPROCS(0) + 5)
		code := fmt.Sprintf("red.add.u32 [%%rd0], 1; top: %s setp.lt.u32 %%p1, %%r1, %d; @%%p1 bra top;", poll, blocks)
		memory, err := execute(t.Context(), kernel(code), int(blocks), 1)
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(memory.words(1)).To(Equal([]uint32{blocks}))
	}
}

func TestAsManyBlocksAsTheLimitCanWaitTogether(t *testing.T) {
	_, err := execute(t.Context(), kernel("red.add.u32 [%rd0], 1; top: nanosleep.u32 1; ld.volatile.u32 %r1, [%rd0]; setp.lt.u32 %p1, %r1, 1024; @%p1 bra top;"), MaxRunningBlocks, 1)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
}

func TestEachBlockOfALargeGridRunsOnceEvenIfOneWaitsForTheNext(t *testing.T) {
	memory, err := execute(t.Context(), kernel("mov.u32 %r2, %ctaid.x; red.add.u32 [%rd0], %r2; setp.eq.u32 %p1, %r2, 1; @%p1 st.volatile.u32 [%rd0+4], 1;"+
		"setp.ne.u32 %p1, %r2, 0; @%p1 ret; top: ld.volatile.u32 %r1, [%rd0+4]; setp.eq.u32 %p1, %r1, 0; @%p1 bra top;"), 20_001, 1)
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(memory.words(1)).To(Equal([]uint32{20_001 * 10_000}))
}

func TestMemoryFollowsTheRunningBlocks(t *testing.T) {
	// Each block polls on its way through the output, which is no reason to start more blocks.
	k, memory, err := decode(kernel(".shared .b8 s[40000]; st.shared.u8 [s], 0; mov.u64 %rd2, %rd0; add.u64 %rd3, %rd0, 4000;" +
		"top: ld.volatile.u32 %r1, [%rd0]; ld.u32 %r1, [%rd2]; add.u64 %rd2, %rd2, 4; setp.lt.u64 %p1, %rd2, %rd3; @%p1 bra top;"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var goroutines atomic.Int64
	var before, after runtime.MemStats
	launch, cores := memory.launch(500, 1), runtime.GOMAXPROCS(0)
	launch.Memory = func(context.Context) Memory {
		goroutines.Add(1)
		return memory
	}
	g := NewWithT(t)
	runtime.ReadMemStats(&before)
	g.Expect(k.Run(t.Context(), launch)).To(Succeed())
	runtime.ReadMemStats(&after)
	g.Expect(goroutines.Load()).To(BeNumerically("<=", cores))
	g.Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", (cores+1)*100_000))
}

func TestBadLaunches(t *testing.T) {
	k, memory, err := decode(kernel(""))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for want, spoil := range map[string]func(*Launch){
		"no grid has":           func(l *Launch) { l.Grid[2] = 0 },
		"more than 1024":        func(l *Launch) { l.Block = [3]int{64, 64, 1} },
		"dynamic shared memory": func(l *Launch) { l.SharedSize = -1 },
		"do not match":          func(l *Launch) { l.Args[0] = l.Args[0][:4] },
	} {
		launch := memory.launch(1, 1)
		spoil(&launch)
		NewWithT(t).Expect(k.Run(t.Context(), launch)).To(MatchError(ContainSubstring(want)))
	}
}
