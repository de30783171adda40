package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	ossignal "os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/testing/terse"
)

// startHung starts urgo as a job of its own, and returns when it has reached a link that hangs.
func startHung(t *testing.T, args ...string) (cmd *exec.Cmd, stdout *strings.Builder, worker string) {
	g := NewWithT(t)
	topology := tempFile(t, "{devices: 2, links: [{from: 1, to: 0, fault: hang}]}")
	cmd, stdout = exec.CommandContext(t.Context(), os.Args[0], "p2p", "--json", "--timeout=1h", "--repeats=1", "--topology", topology), &strings.Builder{}
	cmd.Args = append(cmd.Args, args...)
	cmd.Stdout, cmd.Env, cmd.SysProcAttr = stdout, append(os.Environ(), "URGO_TRACE=1"), &syscall.SysProcAttr{Setpgid: true}
	trace, err := cmd.StderrPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cmd.Start()).To(Succeed())
	for lines, enabled := bufio.NewScanner(trace), 0; enabled < 2; {
		g.Expect(lines.Scan()).To(BeTrue(), "urgo ended early")
		if strings.Contains(lines.Text(), "EnablePeerAccess") {
			enabled++
		}
	}
	go func() { _, _ = io.Copy(io.Discard, trace) }()
	all, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range all {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", cmd.Process.Pid)) {
			return cmd, stdout, path
		}
	}
	t.Fatal("urgo has no child process")
	return nil, nil, ""
}

func awaitEnd(t *testing.T, worker string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if status, err := os.ReadFile(worker); err != nil || strings.Contains(string(status), "(zombie)") {
			return
		}
	}
	t.Error("the worker is still running")
}

func TestASignalStopsCleanlyAndPrintsWhatIsKnown(t *testing.T) {
	g := NewWithT(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if ossignal.Ignored(signal) && signal == syscall.SIGHUP { // under nohup, urgo leaves it so
			continue
		}
		cmd, stdout, worker := startHung(t)
		g.Expect(syscall.Kill(-cmd.Process.Pid, signal)).To(Succeed())
		_ = cmd.Wait()
		var r report.P2P
		outcome{t: t, status: cmd.ProcessState.ExitCode(), stdout: stdout.String()}.exits(exitCheckFailed).decode(&r)
		g.Expect(r.Interrupted).To(BeTrue(), "signal %v, %+v", signal, r)
		g.Expect(r.HostLinks).To(HaveLen(4), "signal %v, %+v", signal, r)
		g.Expect(r.Links).To(HaveLen(1), "signal %v, %+v", signal, r)
		g.Expect(r.Failures()).To(BeEmpty(), "signal %v, %+v", signal, r)
		awaitEnd(t, worker)
	}
}

func namedPipe(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "pipe")
	NewWithT(t).Expect(syscall.Mkfifo(path, 0o600)).To(Succeed())
	return path
}

func TestOnlyALaterSignalKills(t *testing.T) {
	g := NewWithT(t)
	// Standard error is a full pipe, so urgo cannot even say that it was interrupted.
	reader, full, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer reader.Close()
	defer full.Close()
	_ = full.SetWriteDeadline(time.Now().Add(50 * time.Millisecond))
	_, _ = full.Write(make([]byte, 4<<20))
	topology := namedPipe(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "devices", "--topology", topology)
	cmd.Stderr = full
	g.Expect(cmd.Start()).To(Succeed())
	writer, err := os.OpenFile(topology, os.O_WRONLY, 0) // returns when urgo has begun to read
	g.Expect(err).NotTo(HaveOccurred())
	defer writer.Close()
	began := time.Now()
	go func() {
		for cmd.Process.Signal(syscall.SIGTERM) == nil {
			time.Sleep(50 * time.Millisecond)
		}
	}()
	err = cmd.Wait()
	g.Expect(cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled()).To(BeTrue(), "%+v", err)
	g.Expect(time.Since(began)).To(BeNumerically(">=", time.Second), "%+v", err)
}

func TestAPipeWithNoReaderNeitherOutlivesASignalNorCostsTheMetrics(t *testing.T) {
	metrics := tempFile(t, "")
	cmd := exec.CommandContext(t.Context(), os.Args[0], "p2p", "--timeout=1m", "--topology=single", "--html", namedPipe(t), "--prometheus", metrics)
	NewWithT(t).Expect(cmd.Start()).To(Succeed())
	for deadline := time.Now().Add(time.Minute); terse.TextOf(metrics) == "" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	mustContain(t, terse.TextOf(metrics), "urgo_p2p_success 1\n")
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait()
	outcome{t: t, status: cmd.ProcessState.ExitCode()}.exits(exitCheckFailed)
}

func TestASignalEndsAStartThatBlocks(t *testing.T) {
	g := NewWithT(t)
	for _, line := range []string{"devices --topology", "doctor --topology", "bench --topology", "p2p --topology", "p2p --adapter=null --baseline"} {
		pipe, stdout := namedPipe(t), &strings.Builder{}
		cmd := exec.CommandContext(t.Context(), os.Args[0], append(strings.Fields(line), pipe, "--json")...)
		cmd.Stdout = stdout
		g.Expect(cmd.Start()).To(Succeed())
		writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns when urgo has begun to read
		g.Expect(err).NotTo(HaveOccurred())
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		writer.Close()
		outcome{t: t, status: cmd.ProcessState.ExitCode(), stdout: stdout.String()}.exits(exitCheckFailed).prints(`"error": "interrupted"`)
	}
}

func TestMetricsAreWrittenWhenTheReaderHasGone(t *testing.T) {
	reader, writer, err := os.Pipe()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer writer.Close()
	reader.Close()
	metrics := tempFile(t, "")
	cmd := exec.Command(os.Args[0], "p2p", "--timeout=1m", "--topology=single", "--prometheus", metrics)
	cmd.Stdout, cmd.Stderr = writer, writer
	_ = cmd.Run()
	outcome{t: t, status: cmd.ProcessState.ExitCode()}.exits(exitCannotRun)
	mustContain(t, terse.TextOf(metrics), "urgo_p2p_success 1\n")
}

func TestNothingFollowsTheJSONDocument(t *testing.T) {
	out, _ := exec.Command(os.Args[0], "p2p", "--topology=single", "--json", "--prometheus=/dev/stdout").Output()
	var doc report.Machine
	outcome{t: t, stdout: string(out)}.decode(&doc)
	mustContain(t, doc.Error, "standard output goes there too")
}

func TestALinkToANewFileIsFollowed(t *testing.T) {
	dir := t.TempDir()
	NewWithT(t).Expect(os.Symlink("new.prom", filepath.Join(dir, "link"))).To(Succeed())
	p2pOn(t, "devices: 1", "--prometheus", filepath.Join(dir, "link")).exits(exitOK)
	mustContain(t, terse.TextOf(filepath.Join(dir, "new.prom")), "urgo_p2p_success 1\n")
}

func TestAWorkerDoesNotOutliveItsParent(t *testing.T) {
	cmd, _, worker := startHung(t)
	NewWithT(t).Expect(cmd.Process.Kill()).To(Succeed())
	_ = cmd.Wait()
	awaitEnd(t, worker)
}

func TestPipesServeAsFiles(t *testing.T) {
	for topology, want := range map[string]string{
		// The fault makes a second worker read the topology.
		"{devices: 2, links: [{from: 0, to: 1, fault: error, mechanism: atomics}]}": `urgo_p2p_link_ok{from="1",to="0"} 1`,
		"devices: 2\nlynx: []": " /dev/stdin:2: unknown key",
	} {
		cmd := exec.Command(os.Args[0], "p2p", "--timeout=1m", "--topology=/dev/stdin", "--prometheus=/dev/stdout")
		cmd.Stdin = strings.NewReader(topology)
		out, _ := cmd.CombinedOutput()
		mustContain(t, string(out), want)
	}
}

func TestEightDevicesNeedLittleMemory(t *testing.T) {
	g := NewWithT(t)
	cmd := exec.Command(os.Args[0], "p2p", "--timeout=1m", "--topology=switch8")
	out, err := cmd.Output()
	g.Expect(err).NotTo(HaveOccurred())
	mustContain(t, string(out), "All 56 peer links")
	// This is the larger of the two processes.
	g.Expect(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss).To(BeNumerically("<=", 512<<10))
}
