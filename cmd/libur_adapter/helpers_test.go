//go:build linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
)

// This file has what the tests need with or without DPC++.

const (
	simulated = "URGO_ADAPTER=null"
	sanitized = "URGO_SANITIZE=1"
)

func outputs(t *testing.T, command *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	command.Stdout, command.Stderr = &out, &errs
	NewWithT(t).Expect(command.Run()).To(Succeed(), "%v\n%s%s", command, &out, &errs)
	return out.String(), errs.String()
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o755)).To(Succeed())
	return path
}

func matches(pattern, text string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

func driver(t *testing.T, version standin.Version, devices int) string {
	library := standin.Build(t, standin.Config{Version: version, Devices: devices})
	return library.Variable() + "=" + library.Path
}

// noDrivers hides whatever drivers the machine has.
var noDrivers = []string{"URGO_CUDA_LIBRARY=/nonexistent", "URGO_HIP_LIBRARY=/nonexistent"}
