package linkcheck

import "golang.org/x/sys/unix"

// hasAddressLimit reports whether ulimit -v is in force.
func hasAddressLimit() bool {
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_AS, &limit) == nil && limit.Cur != unix.RLIM_INFINITY
}
