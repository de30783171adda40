package hip

import (
	"github.com/urgo-project/urgo/adapters/internal/gpu"
	"github.com/urgo-project/urgo/ur/driver"
)

// memoryQuirks are those of virtual memory and of memory shared between processes.
func memoryQuirks() []quirk {
	return []quirk{
		{before(5, 7), "IPC memory can be closed safely only from HIP 5.7",
			lose(driver.CapabilityIPC)},
		{from(5, 7), "closing IPC memory that a finished command holds crashes later, so HIP is first made to drop such commands",
			func(b *backend, _ string) { b.rules.SettleBeforeClose = true }},
		{between(5, 7, 6, 2), "hipIpcCloseMemHandle leaves the memory attached, so it is detached through ROCr",
			detachAfterClose},
		{before(7, 2), "IPC events hold up the host or ignore their records, and are trusted only from HIP 7.2",
			lose(driver.CapabilityIPCEvents)},
		{from(7, 2), "destroying an IPC event waits for its latest record, so one that is not complete is never destroyed",
			func(b *backend, _ string) { b.rules.IPCEventCloseWaits = true }},
		{before(6, 0), "IPC handles are opened with flag 0", nil},
		{before(6, 2), "virtual memory works only from HIP 6.2",
			lose(driver.CapabilityVirtualMemory)},
		{from(6, 2), "hipMemMap hides its failures, so ROCr is asked about each mapping",
			func(b *backend, _ string) {
				if r := findROCr(&b.lib.MapProc); r != nil {
					b.rules.Lower = r
				}
			}},
		{from(6, 2), "a reservation that reuses the addresses of a finished command crashes, so freed addresses rest first",
			func(b *backend, _ string) { b.rules.QuarantineAddresses = true }},
		{between(6, 2, 6, 3), "hipMemRelease frees no memory of hipMemCreate, so it is released through ROCr",
			throughROCr(driver.CapabilityVirtualMemory, func(r *gpu.MemoryRules) { r.LeaksCreated = true })},
		{between(6, 2, 7, 1), "hipMemRelease frees no imported memory, so it is released through ROCr",
			throughROCr(driver.CapabilityPhysicalSharing, func(r *gpu.MemoryRules) { r.LeaksImported = true })},
		{between(6, 2, 6, 4), "changing one device's access to a mapping revokes the others', so access is set through ROCr",
			throughROCr(driver.CapabilityVirtualMemory, func(r *gpu.MemoryRules) { r.AccessBelow = true })},
		{between(7, 0, 7, 14), "hipMemSetAccess refuses mappings that differ in size, so access is set through ROCr",
			throughROCr(driver.CapabilityVirtualMemory, func(r *gpu.MemoryRules) { r.AccessBelow = true })},
		{between(6, 2, 7, 1), "an import takes the address of a descriptor, not its number",
			func(b *backend, _ string) { b.rules.DescriptorByAddress = true }},
		{from(7, 14), "an imported descriptor stays open as long as its memory", nil},
	}
}

// detachAfterClose repeats, with the right address, a call that HIP makes with a wrong one.
func detachAfterClose(b *backend, rule string) {
	detach := libraryOf(&b.lib.VersionProc)("hsa_amd_ipc_memory_detach")
	if !detach.Found() {
		b.rules.Lacks[driver.CapabilityIPC] = rule + withoutROCr
		return
	}
	b.rules.Detach = func(addr uintptr) { callROCr(&detach, addr) } // fails only if a patched HIP has done it
}

// withoutROCr ends the reason for a capability that goes because its workaround cannot be used.
const withoutROCr = ", whose functions were not found"

// throughROCr makes a quirk whose workaround calls ROCr, the runtime beneath HIP. If an earlier quirk
// has not found ROCr, the device loses the capability instead.
func throughROCr(capability driver.Capability, set func(*gpu.MemoryRules)) func(*backend, string) {
	return func(b *backend, rule string) {
		if b.rules.Lower == nil {
			b.rules.Lacks[capability] = rule + withoutROCr
			return
		}
		set(&b.rules.MemoryRules)
	}
}
