package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/urgo-project/urgo/cmd/urgo/internal/nvml"
	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/settings"
)

const (
	nvmlName = "ask-nvml"
	// nvmlTime limits the wait for NVML, which can hang on a broken GPU. The drivers are up by then,
	// so a healthy one needs far less.
	nvmlTime = 5 * time.Second
)

// readFacts adds to m's devices what sysfs and NVML say of them. It loads no vendor's library into this process.
func (a *app) readFacts(ctx context.Context, m report.Machine) {
	m.ReadPCI(a.sys)
	readNVML(ctx, m, nvmlTime)
}

// An nvmlAnswer has the latest facts of one GPU, or says why there are none.
type nvmlAnswer struct {
	PCIAddress string
	Facts      nvml.Facts
	Error      string
}

func readNVML(ctx context.Context, m report.Machine, limit time.Duration) {
	cuda := slices.IndexFunc(m.Adapters, func(a report.Adapter) bool { return a.Name == settings.CUDA && a.Available })
	if cuda < 0 {
		return
	}
	args := []string{nvmlName, "--", nvmlPath(m.Adapters[cuda].Library)}
	for _, d := range m.Devices {
		if d.Adapter == settings.CUDA && !slices.Contains(args, d.PCIAddress) {
			args = append(args, d.PCIAddress)
		}
	}
	gpus, problems := map[string]nvml.Facts{}, map[string]string{}
	err := askChild(ctx, limit, func(a nvmlAnswer) {
		if a.Error != "" {
			problems[a.PCIAddress] = a.Error
		} else {
			gpus[a.PCIAddress] = a.Facts
		}
	}, args...)
	m.AddNVML(gpus)
	for i, d := range m.Devices {
		problem := problems[d.PCIAddress]
		if problem == "" && d.Wiring == nil && err != nil {
			problem = err.Error()
		}
		if d.Adapter == settings.CUDA && problem != "" {
			m.Devices[i].Warnings = append(m.Devices[i].Warnings, "NVML did not tell of NVLink and MIG: "+problem)
		}
	}
}

// nvmlPath returns the NVML that belongs to a CUDA driver. They are installed side by side, except
// that a forward-compatibility package has no NVML. That of the system is no match for a driver
// that the user has named.
func nvmlPath(cudaLibrary string) string {
	beside := filepath.Join(filepath.Dir(cudaLibrary), nvml.FileName)
	if _, err := os.Stat(beside); err != nil && os.Getenv("URGO_CUDA_LIBRARY") == "" {
		return nvml.FileName
	}
	return beside
}

// nvmlCommand is the child that asks NVML. Its arguments are the library and the PCI addresses. It
// asks about all GPUs at once, so that one does not hold up the rest.
func nvmlCommand() *cobra.Command {
	return childCommand(nvmlName, cobra.MinimumNArgs(1), func(args []string, tell func(nvmlAnswer)) error {
		library, err := nvml.Open(args[0])
		if err != nil {
			return err
		}
		var all sync.WaitGroup
		for _, address := range args[1:] {
			all.Go(func() {
				if err := library.Read(address, func(f nvml.Facts) { tell(nvmlAnswer{PCIAddress: address, Facts: f}) }); err != nil {
					tell(nvmlAnswer{PCIAddress: address, Error: err.Error()})
				}
			})
		}
		all.Wait()
		return nil
	})
}
