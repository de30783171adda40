//go:build unix

package share

import (
	"io"
	"net"
	"os"
	"syscall"
)

func send(conn *net.UnixConn, data []byte, file *os.File) error {
	n, _, err := conn.WriteMsgUnix(data, syscall.UnixRights(int(file.Fd())), nil)
	if err == nil && n < len(data) {
		_, err = conn.Write(data[n:])
	}
	return err
}

// receive reads the start of a message. Package net makes its descriptors close-on-exec.
func receive(conn *net.UnixConn, data []byte) (n int, files []*os.File, err error) {
	control := make([]byte, 512) // with room for the credentials that a socket can ask for
	n, controlSize, _, _, err := conn.ReadMsgUnix(data, control)
	if err != nil {
		return 0, nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlSize])
	for _, m := range messages {
		descriptors, _ := syscall.ParseUnixRights(&m) // other kinds of message hold none
		for _, fd := range descriptors {
			files = append(files, os.NewFile(uintptr(fd), "physical memory"))
		}
	}
	if err == nil && n == 0 {
		err = io.EOF
	}
	return n, files, err
}
