//go:build interop

package corpus

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// A client is a run of testdata/cub.cu, whose requests a rig carries out.
type client struct {
	*rig
	memory   *os.File
	program  *ur.Program
	launches int
}

func (c *client) bytes(addr, size int) []byte {
	data := make([]byte, size)
	Must(c.memory.ReadAt(data, int64(addr)))
	return data
}

func (c *client) number(addr int) int { return int(binary.LittleEndian.Uint64(c.bytes(addr, 8))) }

func (c *client) answer(request string, n []int) uintptr {
	view := func() ur.Memory { return Must(c.MemoryAt(uintptr(n[0]), n[1])) }
	switch request {
	case "module":
		const header, sizeAt = 16, 8
		c.program = Must(c.LoadProgram(c.bytes(n[0], header+c.number(n[0]+sizeAt))))
	case "alloc":
		return Must(c.AllocDevice(c.devices[0], n[0])).Addr()
	case "fill":
		Check(c.a.Fill(view(), []byte{byte(n[2])}))
	case "copy":
		Check(c.a.Copy(view(), Must(c.MemoryAt(uintptr(n[2]), n[1]))))
	case "write":
		Check(c.a.Write(view(), c.bytes(n[2], n[1])))
	case "read":
		data := make([]byte, n[1])
		Check(c.a.Read(c.ctx, data, view()))
		Must(c.memory.WriteAt(data, int64(n[2])))
	case "launch":
		kernel := Must(c.program.Kernel(string(c.bytes(n[0], n[1]))))
		var args []ur.Arg
		for i, param := range Must(kernel.Info(c.devices[0])).Params {
			args = append(args, ur.Raw(c.bytes(c.number(n[2]+8*i), param.Size)))
		}
		size := ur.Range(n[4]*n[7], n[5]*n[8], n[6]*n[9]).Group(n[7:]...).LocalMemory(n[3])
		Check(c.a.Launch(kernel, size, args...))
		c.launches++
	default:
		panic("unknown request " + request)
	}
	return 0
}

func serve(t *testing.T, r *rig, path string) {
	g := NewWithT(t)
	command := exec.CommandContext(t.Context(), path)
	command.Stderr = t.Output()
	answers, requests := Must(command.StdinPipe()), bufio.NewScanner(Must(command.StdoutPipe()))
	Check(command.Start())
	defer answers.Close()
	c := &client{rig: r, memory: Must(os.OpenFile(fmt.Sprintf("/proc/%d/mem", command.Process.Pid), os.O_RDWR, 0))}
	defer c.memory.Close()
	for requests.Scan() {
		fields := strings.Fields(requests.Text())
		var numbers []int
		for _, field := range fields[1:] {
			numbers = append(numbers, Must(strconv.Atoi(field)))
		}
		Must(fmt.Fprintln(answers, c.answer(fields[0], numbers)))
	}
	err := command.Wait()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.launches).NotTo(BeZero())
}

func TestInteropCUBHasNoFinding(t *testing.T) {
	g := NewWithT(t)
	prefix, _, _ := strings.Cut(os.Getenv("URGO_INTEROP_CUDA"), ":")
	g.Expect(prefix).NotTo(BeEmpty(), "URGO_INTEROP_CUDA is not set: run make interop")
	path := filepath.Join(t.TempDir(), "cub")
	nvcc := exec.CommandContext(t.Context(), filepath.Join(prefix, "bin", "nvcc"), "-w", "-std=c++17", "-lineinfo",
		"-gencode", "arch=compute_80,code=compute_80", "-cudart", "none", "-cudadevrt", "none", "testdata/cub.cu", "testdata/cudart.cpp", "-o", path)
	log, err := nvcc.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", log)
	for _, s := range schedules {
		expect(t, s, play(func(r *rig) { serve(t, r, path) }, s, true, null.Sanitize()), harmless)
	}
}
