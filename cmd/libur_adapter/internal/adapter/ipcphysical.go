package adapter

import (
	std "context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/share"
)

// A handout exports physical memory until the program puts its handle back.
//
// Drivers share physical memory as a descriptor, but Unified Runtime's handle is only bytes. So
// those are a ticket for a Unix socket, on which a goroutine of the exporter's sends the descriptor.
// Neither process needs the right to trace the other.
type handout struct {
	memory   *physicalMemory // which it holds
	ticket   ticket
	listener *net.UnixListener
	ended    chan struct{}
}

// A ticket is the name of an abstract socket, and then a secret, since anyone can list those names.
type ticket [32]byte

func (t *ticket) address() *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("@urgo-%x", t[:len(t)/2])}
}

// patience bounds each side's wait for the other.
const patience = 10 * time.Second

func (o *handout) serve() {
	defer close(o.ended)
	for {
		conn, err := o.listener.AcceptUnix()
		if err != nil {
			_ = o.listener.Close() // so that importers fail at once
			return
		}
		// Whatever goes wrong here, the importer learns of it from the end of the connection.
		var shown ticket
		_ = conn.SetDeadline(time.Now().Add(patience / 10))
		if _, err := io.ReadFull(conn, shown[:]); err == nil && subtle.ConstantTimeCompare(shown[:], o.ticket[:]) == 1 {
			_ = share.Send(conn, o.memory.impl)
		}
		_ = conn.Close()
	}
}

func (o *handout) withdraw() error {
	_ = o.listener.Close() // which fails only if serve has closed it
	<-o.ended
	return release(o.memory)
}

func ipcGetPhysMemHandleExp(c *context, p *physicalMemory, out *uintptr, size *abi.Size) error {
	switch {
	case p.context != c:
		return fail(abi.ErrInvalidContext, "the physical memory belongs to another context")
	case p.properties.Flags&abi.PhysicalMemFlagEnableIPC == 0:
		return fail(abi.ErrInvalidArgument, "the physical memory was made without the flag for IPC")
	case !p.device.impl.Supports(ur.CapabilityPhysicalSharing):
		return fail(abi.ErrUnsupportedFeature, "%v cannot share physical memory", p.device.impl)
	}
	o := &handout{memory: p, ended: make(chan struct{})}
	_, _ = rand.Read(o.ticket[:]) // it never fails
	var err error
	if o.listener, err = net.ListenUnix("unix", o.ticket.address()); err != nil {
		return err
	}
	p.retain()
	go o.serve()
	given := o.ticket
	return c.shares.give(given[:], o, out, size)
}

func ipcPutPhysMemHandleExp(c *context, data uintptr) error { return c.shares.put(data) }

func (t *ticket) redeem(c *context, d *device) (*ur.PhysicalMemory, error) {
	ctx, cancel := std.WithTimeout(forever, patience)
	defer cancel()
	conn, err := net.DialUnix("unix", nil, t.address())
	if err != nil {
		return nil, fail(abi.ErrInvalidValue, "the handle has been put back, or its process has ended or is in another network namespace: %v", err)
	}
	defer conn.Close()
	// A write to an exporter that has just gone raises SIGPIPE, which only Go's own threads block.
	written := make(chan error)
	go func() {
		_, err := conn.Write(t[:])
		written <- err
	}()
	if err := <-written; err != nil {
		return nil, fail(abi.ErrInvalidValue, "the exporter has gone: %v", err)
	}
	impl, err := share.Receive(ctx, conn, c.impl, d.impl)
	if errors.Is(err, io.EOF) {
		return nil, fail(abi.ErrInvalidValue, "the exporter does not accept the handle, or cannot export the memory")
	}
	return impl, err
}

func ipcOpenPhysMemHandleExp(c *context, d *device, data uintptr, size int, out *abi.Handle) error {
	if err := c.has(d); err != nil {
		return err
	}
	if size != len(ticket{}) {
		return fail(abi.ErrInvalidValue, "a handle for physical memory has %d bytes, not %d", len(ticket{}), size)
	}
	impl, err := abi.At[ticket](data).redeem(c, d)
	if err != nil {
		return err
	}
	p := &physicalMemory{site: site{c, c.adapter.deviceOf(impl.Device())}, impl: impl}
	p.properties.Stype = abi.StructureTypePhysicalMemProperties
	c.retain()
	*out = c.adapter.publish(p, abi.KindPhysicalMem)
	return nil
}

func ipcClosePhysMemHandleExp(c *context, p *physicalMemory) error {
	if p.context != c {
		return fail(abi.ErrInvalidContext, "the physical memory belongs to another context")
	}
	return release(p)
}
