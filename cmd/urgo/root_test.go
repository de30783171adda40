package main

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

func TestBadUsage(t *testing.T) {
	t.Setenv("URGO_ADAPTER", "null")
	for line, want := range map[string]string{
		"":                                     "name a command",
		"p2q":                                  "Did you mean this?\n\tp2p",
		"help p2q":                             `unknown command "p2q"`,
		"completion":                           "name a shell",
		"completion csh":                       `"csh"`,
		"devices 0":                            "takes no arguments",
		"doctor --fast":                        "unknown flag: --fast",
		"devices --adapter metal":              "must be cuda, hip or null",
		"p2p --adapter cuda --topology single": "--topology describes simulated devices",
		"p2p --topology absent.yml":            "absent.yml: no such topology file or preset",
		"doctor --topology absent.yml":         "absent.yml: no such topology file or preset",
		"p2p --timeout 0":                      "must be positive",
		"p2p --timeout 5":                      "missing unit",
		"p2p --start-timeout -1s":              "must be positive",
		"p2p --repeats 0":                      "must be from 1 to",
		"p2p --size 0":                         "must be from 16 bytes",
		"p2p --size 5GiB":                      "to 4 GiB",
		"p2p --size big":                       "is not a size",
		"p2p --devices 0,4":                    "there is no device 4",
		"p2p --devices 3-1":                    "neither an index nor a range",
		"p2p --devices -1":                     "neither an index nor a range",
		"p2p --devices=":                       "neither an index nor a range",
		"p2p --tolerance 10":                   "needs --baseline",
		"p2p --tolerance 0.1":                  "write 0.1% or 10%",
		"p2p --tolerance NaN":                  "must be a percentage",
		"p2p --baseline=":                      "--baseline needs a FILE",
		"devices --topology=":                  "--topology needs a FILE|PRESET",
		"doctor --adapter=":                    "--adapter needs a NAME",
		"p2p --html --repeats=1":               "--html needs a FILE",
		"p2p --prometheus -":                   "--prometheus needs a FILE",
		"p2p --size 256M":                      "is not a size",
		"p2p --baseline absent.json":           "cannot read the report: open absent.json",
		"p2p --html absent/map.html":           "--html: cannot write absent/map.html",
		"p2p --prometheus .":                   "it is a directory",
		"p2p --html x --prometheus ./x":        "another flag names the same file",
	} {
		t.Run(line, func(t *testing.T) {
			args := strings.Fields(line)
			o := urgo(t, args...).exits(exitCannotRun).complains(want)
			NewWithT(t).Expect(o.stdout).To(BeEmpty())
			var doc struct{ Error string }
			urgo(t, append(args, "--json")...).exits(exitCannotRun).decode(&doc)
			mustContain(t, doc.Error, want)
		})
	}
}

func TestNoDevice(t *testing.T) {
	g := NewWithT(t)
	for _, command := range []string{"devices", "p2p", "doctor"} {
		o := urgo(t, command).exits(exitCannotRun).complains("no GPU was found", "cuda: unavailable", "hip: unavailable", "\nNo GPU is usable.", "--adapter null")
		if runtime.GOOS == "linux" {
			o.complains("/absent/libcuda.so.1", "/absent/libamdhip64.so")
		}
		var doc report.Doctor
		urgo(t, command, "--json").exits(exitCannotRun).decode(&doc)
		g.Expect(doc.Schema).To(Equal(1), "%v, %+v", command, doc)
		g.Expect(doc.Simulated).To(BeFalse(), "%v, %+v", command, doc)
		g.Expect(doc.Error).NotTo(BeEmpty(), "%v, %+v", command, doc)
		g.Expect(doc.Adapters).To(HaveLen(2), "%v, %+v", command, doc)
		g.Expect(doc.Devices).NotTo(BeNil(), "%v, %+v", command, doc)
		g.Expect(doc.Devices).To(BeEmpty(), "%v, %+v", command, doc)
	}
	urgo(t, "doctor").prints("Adapter cuda", "Adapter hip", "looked at")
}

func TestSimulatedOutputSaysSo(t *testing.T) {
	g := NewWithT(t)
	for _, command := range []string{"devices", "p2p", "doctor"} {
		urgo(t, command, "--topology", "single").exits(exitOK).prints("SIMULATED")
		var doc report.Machine
		urgo(t, command, "--topology", "single", "--json").exits(exitOK).decode(&doc)
		g.Expect(doc.Simulated).To(BeTrue(), "%v, %+v", command, doc)
		g.Expect(doc.Devices).To(HaveLen(1), "%v, %+v", command, doc)
	}
}

func TestDevicesAndDoctor(t *testing.T) {
	path := tempFile(t, "devices: [{name: Big, memory: 80 GiB, without: [ipc]}]")
	urgo(t, "devices", "--topology", path).exits(exitOK).prints("Device 0: Big", "80 GiB", "usm-p2p")
	urgo(t, "doctor", "--topology", path).exits(exitOK).prints("missing", "ipc: ")
}

func TestVariablesReachTheWorker(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("URGO_TOPOLOGY", "no-peer")
	t.Setenv("URGO_TRACE", "1")
	var r report.P2P
	urgo(t, "p2p", "--json", "--repeats=1").exits(exitOK).complains("Queue.CopyVia").decode(&r)
	g.Expect(r.Links).To(HaveLen(2))
	g.Expect(r.Links[0].Access).To(BeFalse())
}

func TestTheSanitizerFindsNothingInACheck(t *testing.T) {
	t.Setenv("URGO_SANITIZE", "1")
	p2pOn(t, "devices: 2", "--repeats=1").exits(exitOK)
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	urgo(t, "--help").exits(exitOK).prints("Examples:", "Exit status:")
	for _, cmd := range newApp(io.Discard, io.Discard).rootCommand(io.Discard).Commands() {
		if !cmd.Hidden {
			urgo(t, "help", cmd.Name()).exits(exitOK).prints("Examples:\n", "urgo "+cmd.Name())
		}
	}
}

func TestVersion(t *testing.T) {
	version = "v1.2.3"
	defer func() { version = "" }()
	urgo(t, "version").exits(exitOK).prints("urgo v1.2.3 go")
	urgo(t, "--version").exits(exitOK).prints("urgo v1.2.3 go")
	urgo(t, "version", "--json").exits(exitOK).prints(`"version": "v1.2.3"`)
	urgo(t, "--version", "--json").exits(exitOK).prints(`"version": "v1.2.3"`)
}

func TestCompletion(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		urgo(t, "completion", shell).exits(exitOK).prints("__complete")
	}
	urgo(t, "__complete", "do").prints("doctor")
	urgo(t, "__complete", "p2p", "--adapter", "").prints("cuda\nhip\nnull\n")
	urgo(t, "__complete", "p2p", "--topology", "sw").prints("switch8\n:0")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestALostResultIsNoSuccess(t *testing.T) {
	var stderr strings.Builder
	NewWithT(t).Expect(newApp(fullDisk{}, &stderr).run(t.Context(), []string{"p2p", "--topology", "single"})).To(Equal(exitCannotRun))
	mustContain(t, stderr.String(), "the disk is full")
}

func TestAFailedWriteOfTheHelpIsAnError(t *testing.T) {
	for _, line := range []string{"--help", "help", "help p2p", "p2p -h"} {
		var stderr strings.Builder
		status := newApp(fullDisk{}, &stderr).run(t.Context(), strings.Fields(line))
		outcome{t: t, status: status, stderr: stderr.String()}.exits(exitCannotRun).complains("cannot write")
	}
}
