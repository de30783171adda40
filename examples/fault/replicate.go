// Package fault shows how to test GPU code against failures that hardware rarely
// gives on request. The code under test is here, and the point is its test.
package fault

import (
	"bytes"
	"context"
	"errors"

	"github.com/urgo-project/urgo/ur"
)

// ErrCorrupt says that a replica differs from its original.
var ErrCorrupt = errors.New("the replica is corrupt")

// Replicate copies src to the device of q, and verifies the copy.
func Replicate(ctx context.Context, q *ur.Queue, src ur.Memory, want []byte) (ur.Memory, error) {
	replica, err := q.Context().AllocDevice(q.Device(), src.Size())
	if err != nil {
		return ur.Memory{}, err
	}
	got := make([]byte, src.Size())
	if err = q.Copy(replica, src); err == nil {
		err = q.Read(ctx, got, replica)
	}
	if err == nil && !bytes.Equal(got, want) {
		err = ErrCorrupt
	}
	if err != nil {
		return ur.Memory{}, errors.Join(err, replica.Free())
	}
	return replica, nil
}
