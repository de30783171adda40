// Package stress holds the tests of faults and load, and no code. Some of them can also
// run on the GPU that URGO_ADAPTER names, which they need to themselves:
//
//	go test -c ./internal/testing/stress
//	URGO_ADAPTER=cuda ./stress.test -test.v -test.run '^TestTable'
//	URGO_ADAPTER=cuda ./stress.test -test.v -test.run '^TestSoak' -soak 1000000
//	URGO_ADAPTER=cuda ./stress.test -test.v -test.run '^TestIllegalAccess$'
//	URGO_ADAPTER=cuda ./stress.test -test.run '^$' -test.bench '^BenchmarkTable'
//
// # The table
//
// Each TestTable test is one way in which a runtime can fail a busy server: memory that
// does not come back, or a call that waits for a kernel that it has nothing to do with.
// Without URGO_ADAPTER they run on null, on null with pools and on both stand-in drivers.
// They judge counts and bytes, and whether a call returns while a kernel is still held.
// Speeds are only logged, or are benchmarks. A call that wrongly waits costs the time
// that the flag -hold gives.
//
// # The soak
//
//   - TestSoak mixes every kind of operation on 64 goroutines under constant garbage
//     collection. The flag -soak says how many. TestSoakWithPools is the same on
//     simulated machines that pool memory, and is skipped on a GPU.
//   - TestSoakServer has eight workers allocate 4 KiB to 256 MiB, write, read and free,
//     beside a queue that runs 2 ms kernels without a pause and is a few kernels ahead.
//   - TestSoakServerWithAFullQueue keeps that queue as full as the driver allows.
//   - TestSoakLayers runs 80 layers on each of two queues, with a 256 MiB temporary each.
//
// The last three log their rate in each tenth of the run, the peak of live memory, and
// the most that the driver counted. A GPU counts shared memory only where it has been
// touched, so for that PoolStats.Total is the figure.
//
// # The sweep and the model
//
// The TestEachCall tests run one workload again and again, and fail each call of the driver
// in turn. TestAgainstTheModel makes random calls, and compares the bytes and the errors with
// a model's. Both fail if they never make a call that is younger than the first release.
//
// # Other flags
//
// The flag -thorough also fails each of the many calls that only switch a thread's
// device. The flags -rapid.seed and -rapid.checks vary the test against the model.
package stress
