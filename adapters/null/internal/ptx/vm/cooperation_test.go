package vm

import (
	"maps"
	"testing"

	. "github.com/onsi/gomega"
)

// The goldens hold what a GPU makes of right programs. These tests hold what they cannot:
// when a copy lands, threads that diverge, and mistakes.

// copier has 4 words at %r2 in shared memory for each thread, all 7, and 4 words from 10 up at %rd2.
func copier(code string) string {
	return ".global .align 16 .u32 from[4] = {10, 11, 12, 13};" + kernel(".shared .align 16 .u32 to[256]; .shared .b64 gate; mov.u64 %rd2, from;"+
		"mov.u32 %r2, to; mad.lo.u32 %r2, %r0, 16, %r2; st.shared.v4.u32 [%r2], {7, 7, 7, 7}; setp.eq.u32 %p0, %r0, 0;"+code)
}

const (
	copyFirst  = "cp.async.ca.shared.global [%r2], [%rd2], 4;"
	copySecond = "cp.async.ca.shared.global [%r2+4], [%rd2+4], 4;"
	commit     = "cp.async.commit_group;"
	// readBoth makes the result 100 times the first word, plus the second.
	readBoth  = "ld.shared.v2.u32 {%r3, %r4}, [%r2]; mad.lo.u32 %r1, %r3, 100, %r4;" + storeResult
	oddThread = "and.b32 %r5, %r0, 1; setp.eq.u32 %p1, %r5, 1;"
	smallMMA  = "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r1, %r3}, {%r4}, {%r4}, {%r0, %r0};"
)

func always(value uint32) func(uint32) uint32 { return func(uint32) uint32 { return value } }

func byParity(even, odd uint32) func(uint32) uint32 {
	return func(thread uint32) uint32 { return even + thread%2*(odd-even) }
}

// These join the tables of run_test.go, so that they are also mutated and fuzzed.
func init() {
	maps.Copy(programs, map[string]struct {
		text string
		want func(thread uint32) uint32
	}{
		"a copy has not landed before its wait": {copier(copyFirst + commit + "bar.sync 0;" + readBoth), always(707)},
		"a wait leaves the newest group":        {copier(copyFirst + commit + copySecond + commit + "cp.async.wait_group 1;" + readBoth), always(1007)},
		"a wait leaves what is not committed":   {copier(copyFirst + commit + copySecond + "cp.async.wait_group 0;" + readBoth), always(1007)},
		"wait_all needs no commit":              {copier(copyFirst + commit + copySecond + "cp.async.wait_all;" + readBoth), always(1011)},
		"each thread has its own groups": {
			copier(oddThread + copyFirst + commit + "@%p1 " + commit + "cp.async.wait_group 1;" + readBoth), byParity(707, 1007),
		},
		"a wait lands only the thread's own copies": {copier(oddThread + copyFirst + "@%p1 cp.async.wait_all;" + readBoth), byParity(707, 1007)},
		"a copy lands when its thread ends": {
			copier(oddThread + copyFirst + "@%p1 exit; bar.sync 0; ld.shared.u32 %r1, [%r2+16];" + storeResult), byParity(10, 0),
		},
		"the oldest of very many copies lands": {
			copier(copyFirst + "mov.u32 %r5, 0; more:" + commit + "add.u32 %r5, %r5, 1; setp.lt.u32 %p1, %r5, 600; @%p1 bra more;" + copySecond + readBoth), always(1007),
		},
		"an mbarrier lands only the copies before the arrival": {
			copier("@%p0 mbarrier.init.shared.b64 [gate], 40; bar.sync 0;" + copyFirst + "cp.async.mbarrier.arrive.noinc.shared.b64 [gate];" + copySecond +
				"again: mbarrier.try_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 bra again;" + readBoth), always(1007),
		},
		"threads that come apart to a product wait for each other": {
			kernel(".shared .u32 flag; st.shared.u32 [flag], 0; bar.sync 0; setp.ge.u32 %p1, %r0, 32; @%p1 exit; mov.u32 %r4, 0x01010101;" + oddThread +
				"@%p1 bra set; spin: ld.volatile.shared.u32 %r5, [flag]; setp.eq.u32 %p2, %r5, 0; @%p2 bra spin; add.u32 %r0, %r0, 100; bra join;" +
				"set: st.volatile.shared.u32 [flag], 1; join:" + smallMMA + storeResult),
			func(thread uint32) uint32 { return uint32(truth(thread < 32)) * (16 + thread + 100*(1-thread%2)) },
		},
		"a product waits for the threads that its guard left behind": {
			kernel("setp.ge.u32 %p1, %r0, 32; @%p1 exit; mov.u32 %r4, 0x01010101;" + oddThread +
				"again: @%p1 " + smallMMA + "not.pred %p1, %p1; @%p1 bra again;" + storeResult),
			func(thread uint32) uint32 { return uint32(truth(thread < 32)) * (16 + thread) },
		},
	})
	const gate = "@%p0 mbarrier.init.shared.b64 [gate], 2; bar.sync 0;"
	maps.Copy(faults, map[string]struct {
		text   string
		thread int
		want   string
	}{
		"a copy past shared memory":   {copier("\n cp.async.cg.shared.global [%r2+16], [%rd2], 16;"), 63, "out of bounds at offset 1024 of the shared variable to"},
		"a copy past global memory":   {copier("\n cp.async.ca.shared.global [%r2], [%rd2+16], 4, 1;"), 0, "is out of bounds"},
		"a misaligned part of a copy": {copier("\n cp.async.ca.shared.global [%r2], [%rd2+4], 8, 1;"), 0, "is misaligned"},
		"a copy that reads too much":  {copier("\n cp.async.ca.shared.global [%r2], [%rd2], 8, %r0;"), 9, "a copy of 8 bytes cannot read 9"},
		"an unset mbarrier":           {copier("\n mbarrier.arrive.shared.b64 _, [%r2];"), 0, "is not initialised"},
		"an mbarrier after inval":     {copier(gate + "@%p0 mbarrier.inval.shared.b64 [gate]; bar.sync 0;\n @%p0 mbarrier.arrive.shared.b64 _, [gate];"), 0, "is not initialised"},
		"an mbarrier for nobody":      {copier("\n mbarrier.init.shared.b64 [gate], %r0;"), 0, "at least one arrival"},
		"too many arrivals":           {copier(gate + "\n @%p0 mbarrier.arrive.shared.b64 _, [gate], 3;"), 0, "-1 of 2 arrivals"},
		"noComplete completes":        {copier(gate + "\n @%p0 mbarrier.arrive.noComplete.shared.b64 _, [gate], 2;"), 0, ".noComplete ends the phase"},
		"a global mbarrier":           {copier("\n mbarrier.init.b64 [%rd2], 1;"), 0, "the instruction is for shared memory"},
		"a misaligned matrix row":     {copier("\n ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r2+8];"), 0, "misaligned"},
		"a matrix row past the end":   {copier("\n stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r2+784], {%r0, %r0};"), 15, "out of bounds at offset 1024"},
		"a fragment past the end":     {copier("\n wmma.load.c.sync.aligned.row.m8n8k32.shared.s32 {%r1, %r3}, [to], 36;"), 30, "out of bounds at offset 1024"},
		"a product of part of a warp": {kernel("setp.eq.u32 %p1, %r0, 3; @%p1 exit;\n" + smallMMA), 0, "but 1 have ended"},
		"a product that half skips":   {kernel(oddThread + "\n @%p1 " + smallMMA + "bar.sync 0;"), 0, "(mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32) for the lanes 0xffffffff"},
		"a product that half leaves":  {kernel(oddThread + "\n @%p1 " + smallMMA + "exit;"), 1, "but 16 have ended"},
	})
}

func TestWhatStaysRefusedIsNamed(t *testing.T) {
	g := NewWithT(t)
	for code, want := range map[string]string{
		"cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%rd0, {%r1, %r2}], [%r3];": "bulk copies",
		"cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%rd0], [%r1], 16;":                                 "bulk copies",
		"mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r1};":                                                   "sparse",
		"mapa.u64 %rd2, %rd0, 1;": "the instruction mapa",
	} {
		_, _, err := decode(kernel(code))
		g.Expect(err).To(MatchError(ErrUnsupported), code)
		g.Expect(err).To(MatchError(ContainSubstring(want)), code)
	}
}

func TestABadOperandIsNotBlamedOnAModifier(t *testing.T) {
	for _, code := range []string{
		"mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.s8.s32 {%r1, %r3}, {%p1}, {%r4}, {%r0, %r0};",
		"ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%p1}, [%r2];",
		"mbarrier.try_wait.parity.shared.b64 %r1, [%r2], 0;",
		"vadd.u32.u32.u32.add %p1, %r1, %r1, %r1;",
	} {
		_, _, err := decode(kernel(code))
		NewWithT(t).Expect(err).To(And(MatchError(ErrInvalid), MatchError(ContainSubstring("has type"))), code)
	}
}

// BenchmarkProducts gives the time of one instruction for a warp.
func BenchmarkProducts(b *testing.B) {
	const accumulator, rounds = "{%r4, %r5, %r6, %r7}", 1000
	for name, code := range map[string]string{
		"f16":      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 " + accumulator + ", {%r1, %r1, %r1, %r1}, {%r1, %r1}, " + accumulator + ";",
		"f16 sums": "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r4, %r5}, {%r1, %r1, %r1, %r1}, {%r1, %r1}, {%r4, %r5};",
		"s8":       "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 " + accumulator + ", {%r1, %r1, %r1, %r1}, {%r1, %r1}, " + accumulator + ";",
		"ldmatrix": "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 " + accumulator + ", [%r2];",
		"cp.async": "cp.async.cg.shared.global [%r2], [%rd2], 16; cp.async.wait_all;",
	} {
		b.Run(name, func(b *testing.B) {
			g := NewWithT(b)
			k, memory, err := decode(copier("mad.lo.u32 %r1, %r0, 0x1230045, 0x20002000; and.b32 %r1, %r1, 0xafffafff; mov.u32 %r3, 0; again:" + code +
				"add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 1000; @%p1 bra again;"))
			g.Expect(err).NotTo(HaveOccurred())
			for b.Loop() {
				g.Expect(k.Run(b.Context(), memory.launch(1, warpSize))).To(Succeed())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rounds), "ns/op")
		})
	}
}
