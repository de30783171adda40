//go:build !unix

package share

import (
	"net"
	"os"

	"github.com/urgo-project/urgo/ur"
)

var errNoRights = failure(ur.ErrUnsupportedFeature, "this system's sockets carry no descriptors")

func send(*net.UnixConn, []byte, *os.File) error { return errNoRights }

func receive(*net.UnixConn, []byte) (int, []*os.File, error) { return 0, nil, errNoRights }
