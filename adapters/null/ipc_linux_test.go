package null_test

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

const roleVariable = "URGO_NULL_TEST_ROLE"

// A secondProcess runs the same test again, in which inSecondProcess is true.
type secondProcess struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func inSecondProcess() bool { return os.Getenv(roleVariable) != "" }

func (r *rig) spawn(files ...*os.File) *secondProcess {
	test, _, _ := strings.Cut(r.t.Name(), "/")
	cmd := exec.CommandContext(r.ctx, got(os.Executable()), "-test.run=^"+test+"$")
	cmd.Env, cmd.Stderr, cmd.ExtraFiles = append(os.Environ(), roleVariable+"=second"), os.Stderr, files
	p := &secondProcess{Cmd: cmd, in: got(cmd.StdinPipe()), out: bufio.NewReader(got(cmd.StdoutPipe()))}
	r.ok(cmd.Start())
	r.later(func() error {
		_ = cmd.Process.Kill()
		return cmd.Wait()
	})
	return p
}

func (p *secondProcess) token() []byte {
	return got(hex.DecodeString(strings.TrimSpace(got(p.out.ReadString('\n')))))
}

// finish lets the process go on, and fails with its output unless its test passes.
func (p *secondProcess) finish() error {
	_ = p.in.Close()
	output := got(io.ReadAll(p.out))
	if err := p.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// offer is the exporter's side of token and finish.
func (r *rig) offer(x driver.Span) {
	fmt.Printf("%x\n", got(r.devices[0].ExportMemory(x)))
	got(io.ReadAll(os.Stdin))
}

func (r *rig) open(device int, token []byte) driver.Span {
	memory := got(r.devices[device].OpenMemory(token))
	r.later(func() error { return r.devices[device].CloseMemory(memory) })
	return memory
}

func TestTwoProcessesShareAnAllocation(t *testing.T) {
	r := newRig(t)
	if inSecondProcess() {
		before, x, after := r.alloc(0, 10, 1), r.alloc(0, 10000, 2), r.alloc(0, 10, 1)
		r.offer(x)
		r.Expect([]int{only(before, 1), only(x, 3), only(after, 1)}).To(Equal([]int{10, 10000, 10}))
		return
	}
	exporter := r.spawn()
	x := r.open(2, exporter.token())
	r.Expect(r.read(2, x)).To(Equal(repeated(2, 10000)))
	r.Expect(got(r.devices[0].PointerInfo(x.Addr)).Device).To(BeIdenticalTo(r.devices[2]))
	r.Expect(r.devices[2].AvailableMemory()).To(Equal(r.devices[2].Info().MemorySize))
	r.fails(r.queues[0].Fill(x, 3, 1), driver.ErrPeerAccessNotEnabled)
	r.fails(r.queues[2].Fill(part(x, 0, 10001), 3, 1), driver.ErrInvalidMemObject)
	r.fails(failure(r.devices[2].ExportMemory(x)), driver.ErrInvalidMemObject)
	r.ok(r.copy(2, x, r.alloc(2, 10000, 3)))
	r.ok(exporter.finish())
}

func TestAnExporterThatEndsLeavesValidDataOrAnError(t *testing.T) {
	if inSecondProcess() {
		r := newRig(t)
		r.alloc(0, 10, 1)
		x := r.alloc(0, 100000, 7)
		r.alloc(0, 10, 1)
		r.offer(x)
		return
	}
	for name, end := range map[string]func(*secondProcess) error{
		"after freeing": (*secondProcess).finish,
		"killed": func(p *secondProcess) error {
			defer func() { _ = p.Wait() }()
			return p.Process.Kill()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			exporter := r.spawn()
			token := exporter.token()
			x := r.open(0, token)
			r.ok(end(exporter))
			r.Expect(only(x, 7)).To(Equal(100000))
			r.fails(failure(r.devices[0].OpenMemory(token)), driver.ErrInvalidIPCHandle, "has ended")
		})
	}
}

func TestAnExportLosesNoWriteOfRunningWork(t *testing.T) {
	r, importer := newRig(t, null.Lag(time.Hour)), newRig(t)
	x := r.alloc(0, 4, 0)
	release := r.spin(0)
	r.start(0, "bump", x, x)
	opened := importer.open(0, got(r.devices[0].ExportMemory(x)))
	release()
	r.ok(r.queues[0].Finish(r.ctx))
	r.Expect(wordAt(opened)).To(BeEquivalentTo(1))
}

func TestAnAlteredOrStaleTokenNamesNothing(t *testing.T) {
	r, importer := newRig(t), newRig(t)
	x := r.alloc(0, 100, 0)
	token := got(r.devices[0].ExportMemory(x))
	refused := func(token []byte) {
		t.Helper()
		r.fails(failure(importer.devices[0].OpenMemory(token)), driver.ErrInvalidIPCHandle)
	}
	// The first bytes name the process, and this test leaves other processes alone.
	for i := range token {
		refused(token[:i])
		for _, bit := range []byte{1, 0x80} {
			if altered := slices.Clone(token); i >= 4 {
				altered[i] ^= bit
				refused(altered)
			}
		}
	}
	refused(append(token, 0))
	importer.open(0, token)
	r.ok(r.devices[0].Free(x))
	refused(token)
	r.fails(r.queues[0].Fill(x, 0, 1), driver.ErrInvalidMemObject, "after free")
}

func TestPhysicalMemoryCrossesToAProcessThatInheritsNothingElse(t *testing.T) {
	if inSecondProcess() {
		NewWithT(t).Expect(ownDescriptors()).To(ConsistOf("3"))
	}
	r := newRig(t)
	v := r.reserve(1)
	if inSecondProcess() {
		r.ok(unix.Dup3(3, 0, 0)) // 0 is a descriptor like any other
		p := got(r.devices[1].ImportPhysicalMemory(0, granule))
		r.later(p.Close)
		r.ok(unix.Close(0))
		r.mapAt(v, p, 1)
		r.ok(r.launch(1, "bump", v, v))
		return
	}
	file := got(r.devices[0].ExportPhysicalMemory(r.mapNew(v, 0, 0)))
	defer file.Close()
	defer got(r.devices[0].ExportDMABuf(v)).Close()
	paint(part(v, 0, 4), 1)
	r.ok(r.spawn(file).finish())
	r.Expect(r.read(0, part(v, 0, 4))).To(Equal([]byte{2, 1, 1, 1}))
}

// ownDescriptors lists the descriptors of the simulator's files.
func ownDescriptors() (numbers []string) {
	for _, entry := range got(os.ReadDir("/proc/self/fd")) {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.Contains(target, "urgo-null") {
			numbers = append(numbers, entry.Name())
		}
	}
	return numbers
}

// committed returns the bytes that the simulator's open files take from the host.
func committed() (bytes int64) {
	for _, number := range ownDescriptors() {
		var stat unix.Stat_t
		if unix.Stat("/proc/self/fd/"+number, &stat) == nil {
			bytes += stat.Blocks * 512
		}
	}
	return bytes
}

func TestRoundsOfSharingLeaveNoDescriptorMappingOrPage(t *testing.T) {
	if !inSecondProcess() { // which has no other test's files, and a limit of its own
		r := newRig(t)
		r.ok(r.spawn().finish())
		return
	}
	mappings := func() int { return strings.Count(string(got(os.ReadFile("/proc/self/maps"))), "urgo-null") }
	t.Cleanup(func() { NewWithT(t).Expect([]int{len(ownDescriptors()), mappings()}).To(HaveEach(0)) })
	r, importer := newRig(t), newRig(t)
	r.ok(unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 256, Max: 256}))
	d, other, v, descriptors := r.devices[0], importer.devices[0], importer.reserve(1), ownDescriptors()
	for round := range 2000 {
		x := driver.Span{Addr: got(d.Alloc(driver.AllocRequest{Kind: driver.MemoryDevice, Size: 10000})), Size: 10000}
		opened := got(other.OpenMemory(got(d.ExportMemory(paint(x, byte(round))))))
		r.ok(d.Free(x))
		r.Expect(only(opened, byte(round))).To(Equal(10000))
		r.ok(other.CloseMemory(opened))

		made := got(d.NewPhysicalMemory(granule))
		file := got(d.ExportPhysicalMemory(made))
		r.ok(made.Close())
		imported := got(other.ImportPhysicalMemory(int(file.Fd()), granule))
		r.ok(file.Close())
		r.ok(imported.Map(v))
		r.ok(imported.Unmap(v))
		r.ok(imported.Close())
	}
	r.Expect(ownDescriptors()).To(Equal(descriptors))
	r.Expect(mappings()).To(Equal(1))
	r.Expect(committed()).To(BeNumerically("<", 5<<20))
}

func TestMemoryIsCommittedOnlyWhileItIsTouchedAndAlive(t *testing.T) {
	const touched, slack = 16 << 20, 5 << 20
	r := newRig(t, null.MemorySize(80<<30))
	before := committed()
	x := r.allocFor(0, driver.AllocRequest{Kind: driver.MemoryDevice, Size: 80 << 30})
	r.ok(r.queues[0].Fill(part(x, x.Size-touched, x.Size), 1, 1))
	r.ok(r.queues[0].Finish(r.ctx))
	r.Expect(committed() - before).To(BeNumerically("~", touched, slack))
	r.ok(r.devices[0].Free(x))
	r.Expect(committed() - before).To(BeNumerically("<", slack))
}
