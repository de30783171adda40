package gpu

import (
	"os"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

var (
	_ driver.RDMADevice   = (*device)(nil)
	_ driver.DMABufDevice = (*device)(nil)
)

func (s *survey) rdma() (info driver.RDMAInfo) {
	l := s.lib
	info.Supported = s.affirms(l.AttrRDMA)
	if !info.Supported {
		return info
	}
	options, _ := s.answer(l.AttrRDMAFlushOptions)
	if options&l.FlushByHost != 0 {
		info.FlushOptions |= driver.RDMAFlushByHost
	}
	if options&l.FlushByMemOps != 0 {
		info.FlushOptions |= driver.RDMAFlushByMemOps
	}
	switch ordering, _ := s.answer(l.AttrRDMAOrdering); {
	case ordering >= l.OrderingAll:
		info.Ordering = driver.RDMAOrderingAllDevices
	case ordering >= l.OrderingOwner:
		info.Ordering = driver.RDMAOrderingOwner
	}
	return info
}

func (d *device) FlushRDMAWrites(_ driver.RDMATarget, scope driver.RDMAScope) error {
	l, to := d.lib, d.lib.FlushToAll
	if scope == driver.RDMAScopeOwner {
		to = l.FlushToOwner
	}
	return d.whileRetained(func() ffi.Status { return l.FlushRDMAWrites(d.entered, l.FlushDevice, to) })
}

func (d *device) ExportDMABuf(pages driver.Span) (*os.File, error) {
	l := d.lib
	return l.export("dma-buf", func(fd unsafe.Pointer) ffi.Status {
		return l.RangeExport(d.entered, fd, pages.Addr, uintptr(pages.Size), l.HandleDMABuf, 0)
	})
}
