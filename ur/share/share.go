// Package share passes physical memory between processes over a Unix socket. The
// kernel carries the descriptor, so neither process needs any right over the other.
package share

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"time"

	"github.com/urgo-project/urgo/ur"
)

const version = 1

var magic = [...]byte{'u', 'r', 'f', 'd'}

// A message travels with the descriptor, little-endian.
type message struct {
	Magic   [len(magic)]byte
	Version uint32
	Size    uint64
	Owner   ur.UUID
}

// Send exports physical memory to the process that calls [Receive] at the other end
// of conn. The caller can close the memory as soon as Send returns.
func Send(conn *net.UnixConn, physical *ur.PhysicalMemory) error {
	if conn == nil {
		return failure(ur.ErrInvalidNullHandle, "the connection is nil")
	}
	file, err := physical.Export()
	if err != nil {
		return err
	}
	data, err := binary.Append(nil, binary.LittleEndian, message{magic, version, uint64(physical.Size()), physical.Device().Info().UUID})
	if err == nil {
		err = send(conn, data, file)
	}
	return errors.Join(err, file.Close())
}

// Receive imports the next physical memory sent over conn. It belongs to its real
// owner if that is a device of c, and otherwise to fallback.
//
// If ctx ends first, Receive leaves conn with no read deadline.
func Receive(ctx context.Context, conn *net.UnixConn, c *ur.Context, fallback *ur.Device) (*ur.PhysicalMemory, error) {
	devices := c.Devices()
	switch {
	case conn == nil || c == nil || fallback == nil:
		return nil, failure(ur.ErrInvalidNullHandle, "the connection, the context or the device is nil")
	case ctx == nil:
		return nil, failure(ur.ErrInvalidNullPointer, "ctx is nil")
	case !slices.Contains(devices, fallback):
		return nil, failure(ur.ErrInvalidDevice, "%v is not a device of the context", fallback)
	}
	m, file, err := read(ctx, conn)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if i := slices.IndexFunc(devices, func(d *ur.Device) bool { return d.Info().UUID == m.Owner }); i >= 0 && m.Owner != (ur.UUID{}) {
		fallback = devices[i]
	}
	return c.ImportPhysicalMemory(fallback, file, int(m.Size))
}

// read returns the next message and its one descriptor.
func read(ctx context.Context, conn *net.UnixConn) (m message, file *os.File, err error) {
	defer interruptReads(ctx, conn)()
	data := make([]byte, binary.Size(m))
	n, files, err := receive(conn, data)
	if err == nil {
		// With the start in front, a message cut short does not pass for the connection's end.
		_, err = io.ReadFull(io.MultiReader(bytes.NewReader(data[:n]), conn), data)
	}
	if err == nil {
		_, err = binary.Decode(data, binary.LittleEndian, &m)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("%w: %w", ur.ErrCanceled, ctx.Err())
	case err != nil:
		err = fmt.Errorf("receiving physical memory: %w", err)
	case m.Magic == magic && m.Version > version:
		err = failure(ur.ErrUnsupportedVersion, "the message has format %d, but this release reads up to %d", m.Version, version)
	case m.Magic != magic || m.Version == 0 || m.Size > math.MaxInt:
		err = failure(ur.ErrInvalidValue, "the message does not come from Send")
	case len(files) != 1:
		err = failure(ur.ErrInvalidValue, "the message came with %d descriptors, not one", len(files))
	default:
		return m, files[0], nil
	}
	for _, file := range files {
		err = errors.Join(err, file.Close())
	}
	return m, nil, err
}

// interruptReads makes the end of ctx fail a read of conn, until stop.
func interruptReads(ctx context.Context, conn net.Conn) (stop func()) {
	interrupted := make(chan struct{})
	// Setting a deadline fails only on a closed connection, whose reads fail too.
	cancel := context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Unix(1, 0))
		close(interrupted)
	})
	return func() {
		if !cancel() {
			<-interrupted
			_ = conn.SetReadDeadline(time.Time{})
		}
	}
}

func failure(result ur.Result, format string, args ...any) error {
	return &ur.Error{Result: result, Detail: fmt.Sprintf(format, args...)}
}
