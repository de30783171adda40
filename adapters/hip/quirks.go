package hip

import (
	"math"
	"slices"

	"github.com/urgo-project/urgo/adapters/internal/gpu"
	"github.com/urgo-project/urgo/ur/driver"
)

// A quirk is one way in which some releases differ from the newest. If its apply is nil, the version
// ranges in spec/drivers/hip.yml deal with it, or code that is right on every release does.
type quirk struct {
	when  func(*gpu.Library) bool
	rule  string
	apply func(b *backend, rule string)
}

func quirks() []quirk { return slices.Concat(generalQuirks(), commandQuirks(), memoryQuirks()) }

func generalQuirks() []quirk {
	return []quirk{
		{before(5, 3), "the atomics attribute of a link is really its type, and xGMI has atomics",
			func(b *backend, _ string) { b.rules.HasAtomics = linkXGMI }},
		{before(5, 6), "graphs take a module's kernels only from HIP 5.6",
			lose(driver.CapabilityGraphs)},
		{before(6, 0), "asking for the occupancy of an empty kernel can crash the process before HIP 6.0",
			lose(driver.CapabilityOccupancy)},
		{before(6, 0), "device properties have the R0000 layout",
			func(b *backend, _ string) { b.hasOldProperties = true }},
		{before(6, 0), "memory types have their first numbering, and managed memory may be called host memory", nil},
		{before(6, 0), "an unknown address is an error, which is cleared", nil},
		{before(6, 2), "code objects of version 6 load only from HIP 6.2",
			func(b *backend, _ string) { b.rules.NewestCodeObject = 5 }},
		{before(6, 2), "no stream can be queried during a global capture by other code, so every queue then counts as busy", nil},
		{between(6, 3, 6, 4), "peer access opens the peer's memory to every device, and disabling it revokes nothing", nil},
		{before(7, 0), "every call overwrites the last error, so a thread that holds one is not used", nil},
		{from(7, 0), "the last error stays until it is read, so each of urgo's is read at once", nil},
		{from(7, 0), "a destroyed stream crashes the process: close a queue before destroying the stream that it adopted", nil},
		{lacksFlush, "without hipDeviceFlushGPUDirectRDMAWrites, support for RDMA is unknown and reported as absent",
			func(b *backend, _ string) { b.lib.AttrRDMA = gpu.Absent }},
	}
}

// linkXGMI is HSA's number for AMD's own interconnect.
const linkXGMI = 4

func (b *backend) Rules() gpu.Rules {
	b.rules = gpu.Rules{
		Anywhere:     &guarded{b, anyDevice, direct},
		Lacks:        map[driver.Capability]string{},
		HostFlags:    b.hostCoherent, // so that the host and a running kernel see each other's writes
		HasAtomics:   1,
		CommandRules: gpu.CommandRules{SharedIsHost: true},
		MaxItems:     math.MaxUint32,
	}
	for _, q := range quirks() {
		if !q.when(b.lib) {
			continue
		}
		b.rules.Quirks = append(b.rules.Quirks, q.rule)
		if q.apply != nil {
			q.apply(b, q.rule)
		}
	}
	return b.rules
}

func before(major, minor int) func(*gpu.Library) bool { return between(0, 0, major, minor) }
func from(major, minor int) func(*gpu.Library) bool   { return between(major, minor, 0, 0) }

func between(major, minor, endMajor, endMinor int) func(*gpu.Library) bool {
	versions := gpu.Versions{Since: gpu.Release(major, minor), Until: gpu.Release(endMajor, endMinor)}
	return func(l *gpu.Library) bool { return versions.Contain(l.Release) }
}

func lacksFlush(l *gpu.Library) bool { return !l.FlushRDMAWritesProc.Found() }

func lose(capability driver.Capability) func(*backend, string) {
	return func(b *backend, rule string) { b.rules.Lacks[capability] = rule }
}
