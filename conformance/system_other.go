//go:build !linux

package conformance

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

var errNotLinux = fmt.Errorf("this system is not Linux: %w", errors.ErrUnsupported)

func socketPair() (ours, theirs *os.File, err error) { return nil, nil, errNotLinux }

func mapPages(int) (pages []byte, unmap func() error, err error) { return nil, nil, errNotLinux }

func descriptors() (map[int]bool, error) { return nil, errNotLinux }

func limitDescriptors(int) (restore func() error, err error) { return nil, errNotLinux }

func denyTracing() (restore func() error, err error) { return nil, errNotLinux }

func startUnprivileged(*exec.Cmd) error { return errNotLinux }

func replaceStdin(*os.File) (restore func() error, err error) { return nil, errNotLinux }
