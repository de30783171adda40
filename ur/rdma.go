package ur

import (
	"os"

	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/staging"
)

//nolint:unparam // every generated call expects an error
func (d *Device) rdmaVisibility(scope RDMAScope) (RDMAVisibility, error) {
	switch {
	case !d.info.RDMA.Supported:
		return RDMAImpossible, nil
	case d.ordersRDMA(scope):
		return RDMAVisible, nil
	case d.Supports(CapabilityRDMAFlush):
		return RDMANeedsFlush, nil
	}
	return RDMAImpossible, nil
}

func (d *Device) ordersRDMA(scope RDMAScope) bool { return int32(d.info.RDMA.Ordering) >= int32(scope) }

func (d *Device) flushRDMAWrites(target RDMATarget, scope RDMAScope) error {
	impl, err := extension[driver.RDMADevice](d.impl)
	if err != nil || d.ordersRDMA(scope) {
		return err
	}
	return d.use(func() error { return impl.FlushRDMAWrites(target, scope) })
}

func (m Memory) exportDMABuf(flags ExportFlags) (*os.File, int, error) {
	if err := m.checkExport(flags); err != nil {
		return nil, 0, err
	}
	if m.reservation() != nil {
		held, _, err := m.holdMappings(AccessNone)
		if err != nil {
			return nil, 0, err
		}
		defer held.leave()
	}
	owner := m.Device()
	if owner == nil {
		return nil, 0, m.reservation().errUnmapped(m.addr)
	}
	impl, err := feature[driver.DMABufDevice](owner, CapabilityDMABuf)
	if err != nil {
		return nil, 0, err
	}
	page := os.Getpagesize()
	offset := int(m.Addr() % uintptr(page))
	file, err := impl.ExportDMABuf(staging.Part(m.driver(), -offset, round.Up(offset+m.size, page)))
	if err != nil {
		return nil, 0, err
	}
	return file, offset, nil
}
