package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/testing/standin"
	"github.com/urgo-project/urgo/ur"
)

func useStandIn(t *testing.T, config standin.Config) *standin.Library {
	lib := standin.Build(t, config)
	t.Setenv(lib.Variable(), lib.Path)
	return lib
}

func TestADriverWithNoDeviceIsStillNamed(t *testing.T) {
	g := NewWithT(t)
	cuda := useStandIn(t, standin.Config{Version: standin.CUDA120, NoDevice: true})
	hip := useStandIn(t, standin.Config{Version: standin.ROCm63, NoDevice: true})
	for _, command := range []string{"devices", "p2p"} {
		urgo(t, command).exits(exitCannotRun).complains("driver version 12.0, library "+cuda.Path, "driver version 6.3, library "+hip.Path)
	}
	var doc report.Machine
	urgo(t, "devices", "--json").decode(&doc)
	a := doc.Adapters[1]
	g.Expect(a.Available).To(BeFalse(), "%+v", a)
	g.Expect(a.Version).To(Equal("6.3"), "%+v", a)
	g.Expect(a.Library).To(Equal(hip.Path), "%+v", a)
}

func TestDoctorOnAnOldDriver(t *testing.T) {
	lib := useStandIn(t, standin.Config{Version: standin.ROCm52, Devices: 2})
	var m report.Machine
	urgo(t, "devices", "--json").exits(exitOK).decode(&m)
	var out strings.Builder
	a, sys := newApp(&out, &out), fstest.MapFS{}
	for _, d := range m.Devices {
		sys["bus/pci/devices/"+d.PCIAddress+"/iommu_group/type"] = &fstest.MapFile{Data: []byte("DMA\n")}
	}
	a.sys = sys
	outcome{t: t, status: a.run(t.Context(), []string{"doctor"}), stdout: out.String()}.exits(exitOK).
		prints(lib.Path, "version    5.2", "IPC handles are opened with flag 0", "virtual-memory: ", "The IOMMU translates the transfers of device 1")
}

func TestP2POnEachDriver(t *testing.T) {
	for _, version := range standin.Versions() {
		t.Run(version.Name, func(t *testing.T) {
			g := NewWithT(t)
			useStandIn(t, standin.Config{Version: version, Devices: 2, MaxPeers: 1})
			var r report.P2P
			urgo(t, "p2p", "--size=16KiB", "--repeats=2", "--timeout=1m", "--json").exits(exitOK).decode(&r)
			for _, c := range r.Links[0].Checks {
				if c.Verdict != report.OK {
					g.Expect(c.Memory).To(Equal(report.Virtual), "got %+v", c)
				}
			}
			g.Expect(r.Simulated).To(BeFalse(), "%+v", r)
			g.Expect(r.Links[0].Route).To(Equal(ur.RouteDirect), "%+v", r)
		})
	}
}

func TestTwoVendorsMeetOnTheHost(t *testing.T) {
	useStandIn(t, standin.Config{Version: standin.CUDA130, Devices: 2, Links: []standin.Link{{From: 1, To: 0, NoAccess: true}}})
	useStandIn(t, standin.Config{Version: standin.ROCm71})
	var r report.P2P
	urgo(t, "p2p", "--size=16KiB", "--repeats=2", "--timeout=1m", "--json").exits(exitOK).decode(&r)
	var routes []ur.Route
	for _, l := range r.Links {
		routes = append(routes, l.Route)
	}
	NewWithT(t).Expect(fmt.Sprint(routes)).To(Equal("[direct staged staged staged staged staged]"))
}

func TestALostDeviceIsNamedAndFailsTheCheck(t *testing.T) {
	useStandIn(t, standin.Config{Version: standin.CUDA130, Devices: 3}).Fail("cuDeviceGetName", 2, 999)
	urgo(t, "devices", "--adapter=cuda").exits(exitOK).prints("lost device 1: ", "cuDeviceGetName", "Device 1: ")
	var r report.P2P
	urgo(t, "p2p", "--adapter=null", "--size=4KiB", "--repeats=1", "--json").exits(exitOK).decode(&r)
	r.Adapters[0].LostDevices = []string{"device 4: unknown"}
	var out strings.Builder
	r.WriteText(&out, false)
	NewWithT(t).Expect(r.Passed()).To(BeFalse(), "the check passes")
	mustContain(t, out.String(), "Could not check null device 4: unknown.")
}

func TestDoctorWarnsOfSharedMemoryWithoutConcurrentAccess(t *testing.T) {
	useStandIn(t, standin.Config{Version: standin.CUDA130, NoConcurrentManaged: true})
	urgo(t, "doctor", "--adapter=cuda").exits(exitOK).prints("the host must keep off all shared memory")
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}

func TestTheLastLineSaysWhyADriverDoesNotStart(t *testing.T) {
	g := NewWithT(t)
	useStandIn(t, standin.Config{Version: standin.ROCm63, NoDevice: true}) // as on many NVIDIA machines
	for code, want := range map[int]string{802: "nvidia-fabricmanager", 803: "different versions", 804: "cuda-compat", 999: "Xid", 801: "cuInit failed"} {
		useStandIn(t, standin.Config{Version: standin.CUDA130, InitError: code})
		command := "devices"
		if code == 802 {
			command = "p2p" // which hears of it from a worker
		}
		o := urgo(t, command).exits(exitCannotRun).complains("no GPU could start")
		line := lastLine(o.stderr)
		g.Expect(line).To(ContainSubstring(want), "code %v", code)
		g.Expect(line).To(ContainSubstring(fmt.Sprint(code)), "code %v", code)
		g.Expect(line).NotTo(ContainSubstring("kfd"), "code %v", code)
	}
	mustContain(t, lastLine(urgo(t, "devices", "--adapter=hip").complains("no GPU was found").stderr), "/dev/kfd")
	useStandIn(t, standin.Config{Version: standin.CUDA130, NoDevice: true})
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	mustContain(t, lastLine(urgo(t, "devices", "--adapter=cuda").stderr), `CUDA_VISIBLE_DEVICES=""`)
}

func TestAnOnlyGPUThatCannotStartWasStillFound(t *testing.T) {
	useStandIn(t, standin.Config{Version: standin.CUDA130}).Fail("cuDeviceTotalMem_v2", 1, 100)
	o := urgo(t, "devices").exits(exitCannotRun).complains("no GPU could start")
	mustContain(t, lastLine(o.stderr), "cuda cannot start device 0: ", "cuDeviceTotalMem_v2", " at 0000:")
}

func TestAGPUWithoutAContextCostsOnlyItsOwnLinks(t *testing.T) {
	g := NewWithT(t)
	useStandIn(t, standin.Config{Version: standin.CUDA130, Devices: 3, Taken: []int{0}})
	var r report.P2P
	urgo(t, "p2p", "--size=4KiB", "--repeats=1", "--timeout=1m", "--json").exits(exitCheckFailed).decode(&r)
	for _, l := range append(r.Links, r.HostLinks...) {
		its := l.From == 0 || l.To == 0
		g.Expect(its).To(Equal(l.Verdict.Failed()), "%v, %+v", l.Name(), l.Finding)
		if its {
			g.Expect(l.Detail).To(ContainSubstring("device 0"), "%v, %+v", l.Name(), l.Finding)
		}
	}
}
