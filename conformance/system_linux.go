package conformance

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}

// mapPages returns memory that belongs to neither Go's heap nor a driver.
func mapPages(size int) (pages []byte, unmap func() error, err error) {
	pages, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return pages, func() error { return unix.Munmap(pages) }, err
}

// descriptors maps each open descriptor to whether a child would inherit it.
func descriptors() (map[int]bool, error) {
	entries, err := os.ReadDir("/proc/self/fd")
	inherited := map[int]bool{}
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		// The listing's own descriptor is closed by now.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil {
			inherited[fd] = flags&unix.FD_CLOEXEC == 0
		}
	}
	return inherited, err
}

func limitDescriptors(limit int) (restore func() error, err error) {
	var old unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &old); err != nil {
		return nil, err
	}
	return func() error { return unix.Setrlimit(unix.RLIMIT_NOFILE, &old) },
		unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: min(uint64(limit), old.Max), Max: old.Max})
}

// denyTracing keeps unprivileged processes from taking this one's descriptors.
func denyTracing() (restore func() error, err error) {
	set := func(dumpable uintptr) error { return unix.Prctl(unix.PR_SET_DUMPABLE, dumpable, 0, 0, 0) }
	return func() error { return set(1) }, set(0)
}

// startUnprivileged starts a process that cannot override denyTracing, even as root.
func startUnprivileged(command *exec.Cmd) error {
	return <-background(func() error {
		runtime.LockOSThread() // for good, because the thread cannot get the privilege back
		// Only a privileged thread may do this, and no other has anything to give up.
		_ = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_PTRACE, 0, 0, 0)
		return command.Start()
	})
}

// replaceStdin makes os.Stdin, which is descriptor 0, a duplicate of file.
func replaceStdin(file *os.File) (restore func() error, err error) {
	old, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return func() error { return errors.Join(unix.Dup3(old, 0, 0), unix.Close(old)) }, unix.Dup3(int(file.Fd()), 0, 0)
}
