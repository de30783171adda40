package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/settings"
	"github.com/urgo-project/urgo/ur"
)

const (
	loadName = "load"
	// loadTime gives power management time to notice, and to speed a link up.
	loadTime = 300 * time.Millisecond
	// loadLimit also covers the start of a driver and a device, with all the others starting too.
	loadLimit = 30 * time.Second
	loadSize  = 4 << 20
)

// watchUnderLoad reads the PCIe links of every GPU while a child process keeps it busy.
// Each has a child of its own, so that one that hangs or crashes costs no other its facts.
func (a *app) watchUnderLoad(ctx context.Context, m report.Machine, limit time.Duration) {
	// Partitions, MIG instances and logical devices share the link of their GPU.
	sharing := map[string][]*report.Device{}
	for i, d := range m.Devices {
		if d.PCI != nil && len(d.PCI.Links) > 0 {
			end := d.PCI.Links[len(d.PCI.Links)-1].Device
			sharing[end] = append(sharing[end], &m.Devices[i])
		}
	}
	// The goroutines read m, so it changes only when they have ended.
	var all sync.WaitGroup
	var failures sync.Map
	for _, devices := range sharing {
		all.Go(func() {
			var stops []func()
			err := askChild(ctx, limit, func(loadBegan) {
				for _, d := range devices {
					stops = append(stops, m.WatchPCIe(a.sys, report.Endpoint(d.Index)))
				}
			}, loadName, devices[0].Adapter, devices[0].PCIAddress)
			for _, stop := range stops {
				stop()
			}
			if err != nil {
				failures.Store(devices[0], err)
			}
		})
	}
	all.Wait()
	for device, err := range failures.Range {
		d := device.(*report.Device)
		d.Warnings = append(d.Warnings, fmt.Sprint("a short load of copies failed: ", err))
	}
}

// loadBegan says that the first copy has ended, and that more follow.
type loadBegan struct{}

// loadCommand is the child that keeps one GPU's link busy. Its arguments are an adapter and a PCI
// address. It closes nothing, since its exit releases the device.
func loadCommand() *cobra.Command {
	return childCommand(loadName, cobra.ExactArgs(2), func(args []string, tell func(loadBegan)) error {
		rt, err := ur.Open(settings.Selection{Adapter: args[0]}.Adapters()...)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(rt.Devices(), func(d *ur.Device) bool { return d.Info().PCIAddress == args[1] })
		if i < 0 {
			return fmt.Errorf("the driver no longer lists a device at %s", args[1])
		}
		upload, err := newUpload(rt, rt.Devices()[i])
		if err != nil {
			return err
		}
		if err := upload(); err != nil {
			return err
		}
		tell(loadBegan{})
		for began := time.Now(); err == nil && time.Since(began) < loadTime; {
			err = upload()
		}
		return err
	})
}

// newUpload returns a function that copies from the host to a device, and waits for that.
func newUpload(rt *ur.Runtime, d *ur.Device) (func() error, error) {
	c, err := rt.NewContext(d)
	if err != nil {
		return nil, err
	}
	q, err := c.NewQueue(d)
	if err != nil {
		return nil, err
	}
	src, err := c.AllocHost(loadSize)
	if err != nil {
		return nil, err
	}
	dst, err := c.AllocDevice(d, loadSize)
	return func() error {
		if err := q.Copy(dst, src); err != nil {
			return err
		}
		return q.Finish(context.Background())
	}, err
}
