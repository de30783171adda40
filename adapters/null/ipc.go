package null

import (
	"errors"
	"syscall"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.IPCDevice = (*device)(nil)

func (d *device) ExportMemory(memory driver.Span) ([]byte, error) {
	if err := d.enterWorking(driver.OpIPCDeviceExportMemory); err != nil {
		return nil, err
	}
	return d.machine.space.Export(memory.Addr, memory.Size)
}

func (d *device) OpenMemory(token []byte) (driver.Span, error) {
	if err := d.enterWorking(driver.OpIPCDeviceOpenMemory); err != nil {
		return driver.Span{}, err
	}
	a, err := d.machine.space.Import(token, d.index)
	if err != nil {
		return driver.Span{}, importError(err)
	}
	d.machine.checker.noteOrigin(a.Base)
	return driver.Span{Addr: a.Base, Size: a.Size, Kind: a.Kind}, nil
}

// importError is the error of a failed import. It blames the handle, unless the process has run out of
// something.
func importError(err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENOMEM) {
		return driver.Errorf(driver.ErrOutOfResources, "%v", err)
	}
	return driver.Errorf(driver.ErrInvalidIPCHandle, "%v", err)
}

func (d *device) CloseMemory(memory driver.Span) error {
	return d.remove(driver.OpIPCDeviceCloseMemory, space.Imported, memory)
}
