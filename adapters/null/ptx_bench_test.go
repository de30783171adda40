package null_test

import (
	"cmp"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur"
)

// saxpyPTX has the instructions that nvcc makes of "if (i < n) y[i] = a*x[i] + y[i]".
const saxpyPTX = `.version 8.0 .target sm_80 .address_size 64
.visible .entry saxpy(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y) {
	.reg .pred %p<2>; .reg .f32 %f<5>; .reg .b32 %r<6>; .reg .b64 %rd<8>;
	ld.param.u32 %r2, [n];
	ld.param.f32 %f1, [a];
	ld.param.u64 %rd1, [x];
	ld.param.u64 %rd2, [y];
	mov.u32 %r3, %ctaid.x;
	mov.u32 %r4, %ntid.x;
	mov.u32 %r5, %tid.x;
	mad.lo.s32 %r1, %r3, %r4, %r5;
	setp.ge.s32 %p1, %r1, %r2;
	@%p1 bra done;
	cvta.to.global.u64 %rd3, %rd2;
	cvta.to.global.u64 %rd4, %rd1;
	mul.wide.s32 %rd5, %r1, 4;
	add.s64 %rd6, %rd4, %rd5;
	ld.global.f32 %f2, [%rd6];
	add.s64 %rd7, %rd3, %rd5;
	ld.global.f32 %f3, [%rd7];
	fma.rn.f32 %f4, %f2, %f1, %f3;
	st.global.f32 [%rd7], %f4;
done:
	ret;
}`

//go:noinline
func saxpy(a float32, x, y []float32) {
	for i, v := range x {
		y[i] += a * v
	}
}

// BenchmarkSaxpy compares the best times of a Go loop and of PTX on one core and on two.
// It fails if they miss the targets, so run it on an idle machine.
func BenchmarkSaxpy(b *testing.B) {
	const n, factor, mostSlowdown, leastSpeedup = 16 << 20, 0.3, 60, 1.7
	rt := got(ur.Open(null.New(null.Devices(1))))
	defer rt.Close()
	device := rt.Devices()[0]
	c := got(rt.NewContext(device))
	q, kernel := got(c.NewQueue(device)), got(got(c.LoadProgram([]byte(saxpyPTX))).Kernel("saxpy"))
	x, y := got(ur.AllocShared[float32](c, device, n)), got(ur.AllocShared[float32](c, device, n))
	xs, ys := got(x.Host()), got(y.Host())
	for i := range xs {
		xs[i], ys[i] = float32(i%1000+1), 0
	}
	simulate := func() {
		err := q.Launch(kernel, ur.Range(n).Group(256), ur.Val(int32(n)), ur.Val(float32(factor)), ur.Ptr(x), ur.Ptr(y))
		if err = cmp.Or(err, q.Finish(b.Context())); err != nil {
			b.Fatal(err)
		}
	}
	if simulate(); ys[n-1] != factor*xs[n-1] {
		b.Fatalf("the last element is %v", ys[n-1])
	}
	loop, one, two := math.Inf(1), math.Inf(1), math.Inf(1)
	seconds := func(cores int, work func()) float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		start := time.Now()
		work()
		return time.Since(start).Seconds()
	}
	for b.Loop() {
		loop = min(loop, seconds(1, func() { saxpy(factor, xs, ys) }))
		one, two = min(one, seconds(1, simulate)), min(two, seconds(2, simulate))
	}
	b.ReportMetric(1e3*loop, "ms-go")
	b.ReportMetric(1e3*one, "ms-ptx")
	b.ReportMetric(one/loop, "ptx/go")
	b.ReportMetric(one/two, "two-core-speedup")
	if one/loop > mostSlowdown || one/two < leastSpeedup && runtime.NumCPU() > 1 {
		b.Errorf("PTX takes %.0f ms, %.1fx a Go loop, and gains %.2fx from a second core; the targets are %vx and %vx",
			1e3*one, one/loop, one/two, mostSlowdown, leastSpeedup)
	}
}
