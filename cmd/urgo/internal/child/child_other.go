//go:build !linux

package child

import (
	"os"
	"os/exec"
)

func detach(*exec.Cmd) {}

// takeStdout has nothing to guard against, as no driver runs here.
func takeStdout() (*os.File, error) { return os.Stdout, nil }
