//go:build interop && linux

package main

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
)

func TestInteropEntryPoints(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"objects", "memory", "foreign", "process"} {
		t.Run(name, func(t *testing.T) {
			p := cProgram(t, name).with(simulated)
			t.Run("intercepted", func(t *testing.T) { p.passesEach(t) })
			t.Run("direct", func(t *testing.T) { p.with(direct(t, cudaLibrary)).passesEach(t) })
		})
	}
}

// The stand-in is strict about handles and threads, but runs none of these kernels.
func TestInteropEntryPointsOnACUDADriver(t *testing.T) {
	t.Parallel()
	cuda := driver(t, standin.CUDA130, 4)
	cProgram(t, "objects").with(cuda).passes(t, "reference_counts", "stale_handles", "platforms_and_devices", "kernels", "native_handles")
	cProgram(t, "memory").with(cuda).passes(t, "usm", "pools", "buffer_errors", "virtual_memory", "copies_onto_themselves")
	cProgram(t, "native").with(cuda).passesEach(t)
	cProgram(t, "process").with(cuda).passes(t, "reloads", "threads")
}

func TestInteropEventsAndForeignMemoryAreOrdered(t *testing.T) {
	t.Parallel()
	cProgram(t, "memory").with(simulated, sanitized).passes(t, "command_buffer_events", "adjacent_reservations")
	cProgram(t, "foreign").with(simulated, sanitized).passesEach(t)
}

func TestInteropSimulatedDevicesAnswerWhatAGPUDoes(t *testing.T) {
	t.Parallel()
	p := cProgram(t, "objects")
	gpu, _ := p.with(driver(t, standin.CUDA130, 4)).run(t, "answered_queries")
	simulator, _ := p.with(simulated).run(t, "answered_queries")
	NewWithT(t).Expect(strings.Fields(simulator)).To(ContainElements(strings.Fields(gpu)))
}

// standinKernels is the setting that testdata/standin.h reads.
var standinKernels = "KERNELS=" + string(kernels.PTX())

func TestInteropThreadsThatMixEveryKindOfCommand(t *testing.T) {
	t.Parallel()
	cProgram(t, "stress").with(standinKernels, driver(t, standin.CUDA130, 4)).passesEach(t)
}

func TestInteropLaunches(t *testing.T) {
	t.Parallel()
	p := cProgram(t, "launches").with(standinKernels)
	for _, version := range standin.Versions(standin.CUDA) {
		t.Run(version.Name, func(t *testing.T) {
			// Before CUDA 12 a command needs a current context, and so each one goes through Go.
			var except []string
			if !version.AtLeast(12, 0) {
				except = []string{"shortcut_for_launches", "shortcut_for_copies", "a_copy_to_pageable_memory_needs_no_second_wait", "spare_events"}
			}
			p.with(driver(t, version, 4)).passesEach(t, except...)
		})
	}
}

func TestInteropLoaderLayouts(t *testing.T) {
	t.Parallel()
	for macro, adapters := range map[string]int{"THIS": 1, "OLDER": 0, "NEWER": 0, "VERSION=0xd": 0, "IMAGES_AT=144": 0} {
		t.Run(macro, func(t *testing.T) {
			g := NewWithT(t)
			loader := cc(t, "-shared", "-fPIC", "-D"+macro, "testdata/loader.c", "-ldl")
			stdout, stderr := program{path: cc(t, loader)}.run(t, built(t, cudaLibrary))
			g.Expect(stdout).To(Equal(fmt.Sprintln(adapters)))
			if adapters == 0 {
				g.Expect(stderr).To(And(ContainSubstring(loader), ContainSubstring("unknown table layout"), ContainSubstring("DPC++ 2025.3")))
			}
			g.Expect(strings.Count(stderr, "\n")).To(Equal(1-adapters), stderr)
		})
	}
}
