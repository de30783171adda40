//go:build interop

package hip

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/hsa"
)

// newest is the release that also runs on the less usual machines.
const newest = "6.3.3"

// buildProgram runs a go command that writes a program, such as "build", and returns the program's path.
func buildProgram(t *testing.T, command, pkg string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(pkg))
	build := exec.Command("go", append(strings.Fields(command), "-o", path, pkg)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
	return path
}

// runOn runs a program on a machine of its own, and returns its exit status and all that it printed.
func runOn(t *testing.T, config hsa.Config, program string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	g := NewWithT(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, program, args...)
	// By default a GPU's streams share four hardware queues. Whether a held kernel stops an
	// unrelated stream then depends on which streams earlier specs have made.
	child.Env = append(hsa.Build(t, config).Environ(), "URGO_ADAPTER=hip", "GPU_MAX_HW_QUEUES=16")
	var out, errs bytes.Buffer
	child.Stdout, child.Stderr = &out, &errs
	child.WaitDelay = 10 * time.Second // for a process that the child left behind with its output open
	err := child.Run()
	g.Expect(child.ProcessState).NotTo(BeNil(), "%v, %+v", filepath.Base(program), err)
	g.Expect(ctx.Err()).To(Succeed(), "%v, %+v", filepath.Base(program), err)
	return child.ProcessState.ExitCode(), out.String(), errs.String()
}

func TestInteropConformance(t *testing.T) {
	suite := buildProgram(t, "test -c", "../../conformance")
	machines := map[string]hsa.Config{
		newest + "-no-peers": {Release: newest, Links: hsa.Islands(2, 1)},
		newest + "-islands":  {Release: newest, GPUs: 4, Links: hsa.Islands(4, 2)},
		newest + "-gfx1100":  {Release: newest, Arch: "gfx1100", NoUUID: true, NoHMM: true},
	}
	for _, release := range hsa.Releases() {
		machines[release] = hsa.Config{Release: release}
	}
	for name, config := range machines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			status, stdout, stderr := runOn(t, config, suite, "-ginkgo.no-color")
			summary := regexp.MustCompile(`SUCCESS! -- (\d+) Passed .* (\d+) Skipped`).FindStringSubmatch(stdout)
			g.Expect(status).To(BeZero(), "%v, %v", stdout, stderr)
			g.Expect(summary).NotTo(BeNil(), "%v, %v", stdout, stderr)
			t.Log(summary[0])
			// A release lacks a few capabilities at most, so many skips mean that the suite shows little.
			passed, _ := strconv.Atoi(summary[1])
			skipped, _ := strconv.Atoi(summary[2])
			g.Expect(skipped).To(BeNumerically("<=", passed/3), "%d specs were skipped, and only %d passed", skipped, passed)
		})
	}
}

// A checkedLink is part of an entry of the report of urgo p2p.
type checkedLink struct {
	From, To       int
	Access         bool
	Route, Verdict string
}

// expectedLinks returns what a link check must say of a machine, in the report's order.
func expectedLinks(config hsa.Config) []checkedLink {
	verdicts := map[hsa.Fault]string{hsa.Corrupt: "corrupt", hsa.Drop: "corrupt", hsa.Hang: "timeout"}
	var links []checkedLink
	for from := range config.GPUs {
		for to := range config.GPUs {
			link := checkedLink{From: from, To: to, Access: true, Route: "direct", Verdict: "ok"}
			for _, l := range config.Links {
				switch {
				case l.From != from || l.To != to:
				case l.Fault == hsa.NoAccess:
					link.Access, link.Route = false, "staged"
				default:
					link.Verdict = verdicts[l.Fault]
				}
			}
			if from != to {
				links = append(links, link)
			}
		}
	}
	return links
}

func TestInteropLinkCheck(t *testing.T) {
	urgo := buildProgram(t, "build", "../../cmd/urgo")
	check := func(release, name string, gpus, wantStatus int, links ...hsa.Link) {
		t.Run(release+"-"+name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			config := hsa.Config{Release: release, GPUs: gpus, Links: links}
			status, stdout, stderr := runOn(t, config, urgo, "p2p", "--json", "--size", "1MiB", "--repeats", "1", "--timeout", "10s", "--also", "all")
			var report struct {
				Simulated bool
				Links     []checkedLink
			}
			g.Expect(json.Unmarshal([]byte(stdout), &report)).To(Succeed(), "status %v, %v, %v", status, stdout, stderr)
			want := expectedLinks(config)
			g.Expect(status).To(Equal(wantStatus), "%+v, %v, %v", report, stdout, stderr)
			g.Expect(report.Simulated).To(BeFalse(), "%+v, %v, %v", report, stdout, stderr)
			g.Expect(report.Links).To(HaveExactElements(want), "%+v, %v, %v", report, stdout, stderr)
		})
	}
	for _, release := range hsa.Releases() {
		check(release, "healthy", 2, 0)
		// HIP has the source's GPU make a large copy, so this fault also shows in the copies of 1 -> 0.
		check(release, "corrupt", 3, 1, hsa.Link{From: 0, To: 1, Fault: hsa.Corrupt})
	}
	check(newest, "islands", 4, 0, hsa.Islands(4, 2)...)
	check(newest, "corrupt-both-ways", 2, 1, hsa.Link{From: 0, To: 1, Fault: hsa.Corrupt}, hsa.Link{From: 1, To: 0, Fault: hsa.Corrupt})
	check(newest, "drop", 2, 1, hsa.Link{From: 1, To: 0, Fault: hsa.Drop})
	check(newest, "hang", 2, 1, hsa.Link{From: 0, To: 1, Fault: hsa.Hang})
}
