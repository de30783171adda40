package linkcheck

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/wrap"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

const (
	machineVariable = "LINKCHECK_TEST_MACHINE"
	markerVariable  = "LINKCHECK_TEST_MARKER"
)

// TestMain turns the test binary into a worker on one of the machines.
func TestMain(m *testing.M) {
	name := os.Getenv(machineVariable)
	if name == "" {
		os.Exit(m.Run())
	}
	if err := Serve(ur.Config{}, machine(name)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func workerOn(t *testing.T, name string) func() *exec.Cmd {
	marker := filepath.Join(t.TempDir(), "started")
	return func() *exec.Cmd {
		cmd := exec.Command(os.Args[0])
		// The race detector would hold each exit back for a second.
		cmd.Env = append(os.Environ(), machineVariable+"="+name, markerVariable+"="+marker, "GORACE=atexit_sleep_ms=0 halt_on_error=1")
		return cmd
	}
}

func firstWorker() bool { return os.Mkdir(os.Getenv(markerVariable), 0o700) == nil }

func pair(options ...null.Option) *null.Adapter {
	return null.New(append([]null.Option{null.Devices(2)}, options...)...)
}

// onAtomics makes the atomics of the link 0 -> 1, and no other, call f.
func onAtomics(f func()) []null.Option {
	return []null.Option{null.NoAtomics(1, 0), null.Kernel("count", func(*null.Item, null.Ptr[uint32]) { f() })}
}

func crash() {
	self, _ := os.FindProcess(os.Getpid())
	_ = self.Kill()
	time.Sleep(time.Hour)
}

func machine(name string) driver.Adapter {
	switch name {
	case "healthy":
		return pair()
	case "corrupt":
		return pair(null.LinkFault(0, 1, null.Corrupt))
	case "drop":
		return pair(null.LinkFault(0, 1, null.Drop))
	case "hang":
		return pair(null.LinkFault(0, 1, null.Hang))
	case "loads hang":
		return pair(null.LinkFault(0, 1, null.Hang, null.OnLoad))
	case "loads are wrong":
		return pair(null.LinkFault(0, 1, null.Corrupt, null.OnLoad))
	case "stores vanish":
		return pair(null.LinkFault(0, 1, null.Drop, null.OnStore))
	case "atomics vanish":
		return pair(null.LinkFault(0, 1, null.Drop, null.OnAtomics))
	case "pooled memory is wrong":
		return pair(null.LinkFault(0, 1, null.Corrupt, null.InPooled))
	case "virtual copies are wrong":
		return pair(null.LinkFault(0, 1, null.Corrupt, null.InVirtual, null.OnCopy))
	case "loads fault":
		return pair(null.LinkFault(0, 1, null.Error, null.OnLoad))
	case "hangs and faults":
		return pair(null.LinkFault(0, 1, null.Hang, null.OnCopy, null.InPlain), null.LinkFault(0, 1, null.Error, null.OnLoad, null.InPooled),
			null.LinkFault(0, 1, null.Hang, null.OnStore, null.InVirtual), null.LinkFault(0, 1, null.Error, null.OnAtomics, null.InPlain))
	case "hangs use up the memory":
		return pair(null.MemorySize(80<<10), null.Without(driver.CapabilityVirtualMemory), null.LinkFault(0, 1, null.Hang))
	case "driver crashes":
		return pair(onAtomics(crash)...)
	case "driver is stuck":
		return pair(onAtomics(func() { time.Sleep(time.Hour) })...)
	case "no virtual memory":
		return pair(null.Without(driver.CapabilityVirtualMemory))
	case "no kernels or timing":
		return pair(null.Without(driver.CapabilityKernels, driver.CapabilityEventTiming))
	case "little memory":
		return pair(null.MemorySize(1 << 20))
	case "one way":
		return pair(null.NoAccess(0, 1))
	case "no peer slot":
		return pair(null.MaxPeers(0))
	case "one peer slot":
		return pair(null.Devices(3), null.MaxPeers(1))
	case "slow":
		return pair(null.Bandwidth(0, 1, 20e6))
	case "slow at first":
		if firstWorker() { // which the link 1 -> 0 then ends
			return pair(null.Bandwidth(0, 1, 1e9), null.LinkFault(1, 0, null.Error, null.OnAtomics, null.InVirtual))
		}
		return pair()
	case "one word is wrong":
		return pair(null.Kernel("copy_words", func(w *null.Item, dst, src null.Ptr[uint32], n uint32) {
			for i := w.GlobalID(0); i < int(n); i += w.GlobalSize(0) {
				dst.Store(i, src.Load(i))
				if i == 300 {
					dst.Store(i, src.Load(i)^0x100)
				}
			}
		}))
	case "driver prints":
		return pair(null.Kernel("count", func(w *null.Item, counter null.Ptr[uint32]) {
			null.AtomicAdd(counter, 1)
			if w.GlobalID(0) == 0 {
				fmt.Println("hello from the driver")
			}
		}))
	case "device 1 does not start":
		a := pair()
		a.Fail(driver.OpDeviceAvailableMemory, 2, driver.ErrDeviceLost)
		return a
	case "disabling fails":
		a := pair()
		a.Fail(driver.OpPeerDeviceDisablePeerAccess, null.Always, driver.Errorf(driver.ErrUnknown, "it will not let go"))
		return a
	case "a device is lost":
		if firstWorker() {
			return pair(onAtomics(crash)...)
		}
		return pair(null.Visible(1))
	case "device 1 hangs as it starts":
		return (&wrap.Layer{Device: func(d wrap.Device) driver.Device { return slowStarter{d, true} }}).WrapAdapter(pair())
	case "device 1 is late once":
		hangs := firstWorker()
		return (&wrap.Layer{Device: func(d wrap.Device) driver.Device { return slowStarter{d, hangs} }}).WrapAdapter(pair())
	case "a hang, and first queues are slow":
		first := new(sync.Once)
		slow := func(d wrap.Device) driver.Device { return slowFirstQueue{d, first} }
		return (&wrap.Layer{Device: slow}).WrapAdapter(pair(null.LinkFault(0, 1, null.Hang)))
	case "driver does not start":
		time.Sleep(time.Hour)
	case "the first worker is stuck":
		if firstWorker() {
			return pair(null.LinkFault(0, 1, null.Hang, null.OnCopy))
		}
		return pair()
	case "device 1 hangs":
		return fromTopology("devices: [{}, {fault: hang}, {}]")
	case "the peer links of device 2 hang":
		options := []null.Option{null.Devices(5)}
		for _, peer := range []int{0, 1, 3, 4} {
			options = append(options, null.LinkFault(2, peer, null.Hang), null.LinkFault(peer, 2, null.Hang))
		}
		return null.New(options...)
	case "two links of device 0 hang":
		return pair(null.Devices(4), null.LinkFault(0, 1, null.Hang), null.LinkFault(0, 2, null.Hang))
	case "the links to device 1 are corrupt":
		return pair(null.Devices(4), null.LinkFault(0, 1, null.Corrupt), null.LinkFault(2, 1, null.Corrupt), null.NoAccess(3, 1))
	case "the source's engine copies":
		return bySourceEngine(pair(null.LinkFault(1, 0, null.Drop, null.OnStore), null.Without(driver.CapabilityVirtualMemory)))
	case "copies vanish while both links are open":
		a := pair()
		return losing(a, func(dst, src driver.Span) bool { return dst.Kind == src.Kind && a.Usage().Links == 2 })
	case "copies fail while both links are open":
		a := pair()
		return losing(a, func(driver.Span, driver.Span) bool {
			if a.Usage().Links == 2 {
				a.Fail(driver.OpQueueCopy, 1, driver.ErrDeviceLost)
			}
			return false
		})
	case "IPC maps other memory":
		return (&wrap.Layer{Device: func(d wrap.Device) driver.Device { return strayImporter{d} }}).WrapAdapter(pair())
	case "the BAR is small":
		a := pair()
		a.Fail(driver.OpPeerDeviceEnablePeerAccess, null.Always, &driver.Error{Result: driver.ErrUnknown, VendorCode: 205, VendorName: "CUDA_ERROR_MAP_FAILED"})
		return a
	case "no memory can be pinned":
		return (&wrap.Layer{Device: func(d wrap.Device) driver.Device { return unpinnable{d} }}).WrapAdapter(pair(null.Without(driver.CapabilityValues()...)))
	case "no IPC":
		return pair(null.Without(driver.CapabilityIPC))
	case "IPC handles do not open":
		a := pair()
		a.Fail(driver.OpIPCDeviceOpenMemory, null.Always, driver.ErrInvalidIPCHandle)
		return a
	case "downloads vanish":
		return lossy(driver.MemoryHost)
	case "uploads vanish":
		return lossy(driver.MemoryDevice)
	}
	panic("no machine " + name)
}

// A slowFirstQueue is like HIP, which builds kernels as it makes a process's first queue.
type slowFirstQueue struct {
	wrap.Device
	first *sync.Once
}

func (d slowFirstQueue) NewQueue() (driver.Queue, error) {
	d.first.Do(func() { time.Sleep(2 * hangLimit / briefShare) })
	return d.Device.NewQueue()
}

func fromTopology(text string) driver.Adapter {
	path := fmt.Sprint(os.Getenv(markerVariable), os.Getpid(), ".yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		panic(err)
	}
	return null.New(null.Topology(path))
}

// lossy returns two devices with no optional feature, whose queues lose the copies to one kind of memory.
func lossy(loses driver.MemoryKind) driver.Adapter {
	return losing(pair(null.Without(driver.CapabilityValues()...)), func(dst, _ driver.Span) bool { return dst.Kind == loses })
}

func losing(a driver.Adapter, loses func(dst, src driver.Span) bool) driver.Adapter {
	return (&wrap.Layer{Queue: func(q wrap.Queue) driver.Queue { return &lossyQueue{q, loses} }}).WrapAdapter(a)
}

type lossyQueue struct {
	wrap.Queue
	loses func(dst, src driver.Span) bool
}

func (q *lossyQueue) Copy(dst, src driver.Span) error {
	if q.loses(dst, src) {
		return nil
	}
	return q.Queue.Copy(dst, src)
}

// bySourceEngine loses each copy from device 1 to device 0, whichever of them it was given to.
func bySourceEngine(a *null.Adapter) driver.Adapter {
	on := func(device int, s driver.Span) bool {
		platforms, _ := a.Open()
		info, err := platforms[0].Devices()[device].(driver.PointerDevice).PointerInfo(s.Addr)
		return err == nil && s.Kind == driver.MemoryDevice && info.Device == platforms[0].Devices()[device]
	}
	return losing(a, func(dst, src driver.Span) bool { return on(0, dst) && on(1, src) })
}

type unpinnable struct{ wrap.Device }

func (d unpinnable) Alloc(request driver.AllocRequest) (uintptr, error) {
	if request.Kind == driver.MemoryHost {
		return 0, driver.ErrOutOfHostMemory
	}
	return d.Device.Alloc(request)
}

type strayImporter struct{ wrap.Device }

func (d strayImporter) OpenMemory(token []byte) (driver.Span, error) {
	span, err := d.Device.OpenMemory(token)
	if err == nil {
		span.Addr, err = d.Alloc(driver.AllocRequest{Kind: driver.MemoryDevice, Size: span.Size})
	}
	return span, err
}

func (d strayImporter) CloseMemory(span driver.Span) error { return d.Free(span) }

type slowStarter struct {
	wrap.Device
	hangs bool
}

func (d slowStarter) Retain() error {
	if d.hangs && strings.HasPrefix(d.Info().Name, "GPU 1") {
		time.Sleep(time.Hour)
	}
	return d.Device.Retain()
}
