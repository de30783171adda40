package adapter

import "golang.org/x/sys/unix"

// preemptsBySignal looks at the mask of one of Go's threads. The shim starts them with all signals
// blocked, and Go unblocks SIGURG only if it means to send it.
func preemptsBySignal() bool {
	var mask unix.Sigset_t
	return unix.PthreadSigmask(unix.SIG_BLOCK, nil, &mask) == nil && mask.Val[0]&(1<<(unix.SIGURG-1)) == 0
}
