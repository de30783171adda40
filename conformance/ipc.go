package conformance

import (
	"bytes"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

const exportSize = 20_000

// offer is exported memory, and what an importer should find there.
type offer struct {
	Handle ur.IPCHandle
	Data   []byte
	Owner  ur.UUID
}

func (b buffer) offer(flags ...ur.ExportFlags) offer {
	GinkgoHelper()
	return offer{must(b.ExportIPC(flags...)), b.want, b.Device().Info().UUID}
}

func (r *rig) exportable(d *ur.Device) buffer {
	GinkgoHelper()
	r.need(ur.CapabilityIPC)
	return r.buffer(ur.MemoryDevice, d, exportSize, ur.AllocExportable)
}

// take opens an offer whose owner is visible, and checks its place and contents.
func (r *rig) take(o offer) buffer {
	GinkgoHelper()
	m, attribution, err := r.c.OpenIPC(r.d, o.Handle)
	r.keep(must(m, err))
	Expect(attribution).To(Equal(ur.AttributedToOwner))
	Expect(m.Kind()).To(Equal(ur.MemoryDevice))
	Expect(m.Device().Info().UUID).To(Equal(o.Owner))
	b := r.expecting(m, o.Data)
	b.check("the memory as opened")
	return b
}

func ipcSpecs(t *topic) {
	t.it("gives the exporting process an alias", func(r *rig) {
		whole := r.exportable(r.d)
		view := whole.slice(1000, 3000)
		for _, importer := range []*rig{r, r.on(r.d), r.twin().like(r)} {
			alias := importer.take(view.offer())
			importer.exercise(importer.q, alias)
			Expect(alias.Free()).To(Succeed())
			copy(view.want, alias.want)
			whole.check()
		}
	})

	ipcRefusalSpecs(t)
	nativeIPCSpecs(t)
	ipcViewSpecs(t)
	ipcOwnerSpecs(t)

	t.across("keeps a handle that is opened twice and closed once readable", func(r *rig) {
		r.need(ur.CapabilityIPC)
		o := receive[offer](r.other())
		other := r.twin().like(r)
		first, second, third := r.take(o), r.take(o), other.take(o)
		Expect(first.Free()).To(Succeed())
		second.check()
		Expect(second.Free()).To(Succeed())
		third.check()
		Expect(third.Free()).To(Succeed())
		r.take(o)
		r.other().meet()
	}, func(r *rig) {
		b := r.exportable(r.d)
		r.other().send(b.offer())
		r.other().meet()
		b.check()
	})

	t.across("keeps memory open for the commands submitted before its Free", func(r *rig) {
		r.need(ur.CapabilityIPC, ur.CapabilityKernels)
		o := receive[offer](r.other())
		opened, dst := r.take(o), r.buffer(ur.MemoryDevice, r.d, exportSize)
		g := r.gate(r.q)
		Expect(r.q.Copy(dst.Memory, opened.Memory)).To(Succeed())
		Expect(r.q.Fill(opened.Memory, []byte{1})).To(Succeed())
		Expect(g.promptly(r, opened.Free)).To(Succeed())
		r.expectBlocked(r.q.Finish) // That is time enough for a close that comes too early.
		g.release()
		r.expecting(dst.Memory, o.Data).check("what was copied out")

		o.Data = bytes.Repeat([]byte{1}, exportSize)
		again := r.take(o)
		r.exercise(r.q, again)
		r.other().send(again.want)
		r.other().meet()
	}, func(r *rig) {
		b := r.exportable(r.d)
		r.other().send(b.offer())
		b.want = receive[[]byte](r.other())
		b.check("the exporter's memory after the importer's writes")
		r.other().meet()
	})

	// A driver may hold memory for a command that has ended, and mishandle a close that finds it so.
	t.across("can be closed as soon as any device's copy has ended, again and again", func(r *rig) {
		r.need(ur.CapabilityIPC)
		o := receive[offer](r.other())
		for _, d := range r.devices {
			if d != r.d && r.allSupport(ur.CapabilityUSMP2P) {
				if p := newPair(d, r.d); p.Access {
					r.enable(p)
				}
			}
			q, dst := r.queueOf[d], r.buffer(ur.MemoryDevice, d, exportSize)
			for range 50 {
				m, _, err := r.c.OpenIPC(r.d, o.Handle)
				Expect(q.Copy(dst.Memory, r.keep(must(m, err)))).To(Succeed())
				Expect(q.Finish(r.ctx)).To(Succeed())
				Expect(m.Free()).To(Succeed())
			}
			r.expecting(dst.Memory, o.Data).check("what %v copied", d)
		}
		r.other().meet()
	}, func(r *rig) {
		r.other().send(r.exportable(r.d).offer())
		r.other().meet()
	}, labelMultiGPU)

	t.across("gives an error or valid data after the exporter's death", func(r *rig) {
		r.need(ur.CapabilityIPC)
		offers := receive[[]offer](r.other())
		early := r.take(offers[0])
		Expect(r.suite.dismiss(0)).NotTo(Succeed())

		r.doomed = true
		opened := []buffer{early}
		if m, _, err := r.c.OpenIPC(r.d, offers[1].Handle); err == nil {
			opened = append(opened, r.expecting(r.keep(m), offers[1].Data))
		} else {
			Expect(err).To(MatchError(ur.ErrInvalidIPCHandle))
		}
		for _, b := range opened {
			if got := make([]byte, b.Size()); r.q.Read(r.ctx, got, b.Memory) == nil {
				Expect(compare(got, b.want)).To(Succeed())
			}
		}
	}, func(r *rig) {
		r.other().send([]offer{r.exportable(r.d).offer(), r.exportable(r.d).offer()})
		r.other().meet() // It is killed here.
	})
}

func ipcViewSpecs(t *topic) {
	views := [][2]int{{0, 1024}, {1028, 3000}, {4096, 12_288}, {exportSize - 1000, exportSize}}
	for _, c := range []struct {
		name   string
		memory func(*rig) buffer
		flags  []ur.ExportFlags
	}{
		{"exportable", func(r *rig) buffer { return r.exportable(r.d) }, nil},
		{"pooled", func(r *rig) buffer {
			r.alloc(ur.MemoryDevice, r.d, 1000) // The memory must not start its block.
			return r.buffer(ur.MemoryDevice, r.d, exportSize)
		}, []ur.ExportFlags{ur.ExportWithNeighbors}},
		{"unpooled", func(r *rig) buffer {
			r.alloc(ur.MemoryDevice, r.d, 1000, ur.AllocUnpooled)
			return r.buffer(ur.MemoryDevice, r.d, exportSize, ur.AllocUnpooled)
		}, []ur.ExportFlags{ur.ExportWithNeighbors}},
	} {
		t.across("opens four views of "+c.name+" memory, each at its own offset and length", func(r *rig) {
			r.need(ur.CapabilityIPC)
			var changed [][]byte
			for _, o := range receive[[]offer](r.other()) {
				b := r.take(o)
				r.exercise(r.q, b)
				changed = append(changed, b.want)
			}
			r.other().send(changed)
			r.other().meet()
		}, func(r *rig) {
			whole := c.memory(r)
			var offers []offer
			for _, view := range views {
				offers = append(offers, whole.slice(view[0], view[1]).offer(c.flags...))
			}
			r.other().send(offers)
			for i, data := range receive[[][]byte](r.other()) {
				copy(whole.want[views[i][0]:], data)
			}
			whole.check("the exporter's memory after the importer's writes")
			r.other().meet()
		})
	}
}

func ipcOwnerSpecs(t *topic) {
	exportFromEach := func(r *rig) {
		var offers []offer
		for _, d := range r.devices {
			offers = append(offers, r.exportable(d).offer())
		}
		r.other().send(offers)
		r.other().meet()
	}

	t.across("finds the owner although the processes see the devices in another order", func(r *rig) {
		r.need(ur.CapabilityIPC)
		l := r.seeing(func(devices []driver.Device) []driver.Device {
			slices.Reverse(devices)
			return devices
		})
		reversed := l.on(testedDevices(l.rt)...)
		for _, o := range receive[[]offer](r.other()) {
			Expect(reversed.take(o).Free()).To(Succeed())
		}
		r.other().meet()
	}, exportFromEach, labelMultiGPU)

	t.across("lets the importer's kernels use the memory of a peer that is outside its context", func(r *rig) {
		r.need(ur.CapabilityIPC)
		alone := r.on(r.d)
		for i, o := range receive[[]offer](r.other())[1:] {
			if !must(r.d.PeerInfo(r.devices[i+1])).Access {
				continue
			}
			remote, local := alone.take(o), alone.buffer(ur.MemoryDevice, r.d, exportSize)
			Expect(alone.copyWords(alone.q, local.Memory, remote.Memory)).To(Succeed())
			copy(local.want, remote.want)
			local.check()
			Expect(remote.Free()).To(Succeed())
		}
		r.other().meet()
	}, exportFromEach, labelMultiGPU)

	t.across("falls back to the importer's device, or names the owner that it cannot see", func(r *rig) {
		r.need(ur.CapabilityIPC)
		blind := r.seeing(func(devices []driver.Device) []driver.Device { return devices[:1] })
		alone := blind.on(blind.device(r.d))
		for _, o := range receive[[]offer](r.other())[1:] {
			m, attribution, err := alone.c.OpenIPC(alone.d, o.Handle)
			if err != nil {
				Expect(err.Error()).To(ContainSubstring(o.Owner.String()))
				continue
			}
			Expect(attribution).To(Equal(ur.AttributedToImporter))
			Expect(m.Device()).To(BeIdenticalTo(alone.d))
			alone.expecting(alone.keep(m), o.Data).check()
			Expect(m.Free()).To(Succeed())
		}
		r.other().meet()
	}, exportFromEach, labelMultiGPU)
}

func ipcRefusalSpecs(t *topic) {
	open := func(r *rig, handle ur.IPCHandle) error {
		_, _, err := r.c.OpenIPC(r.d, handle)
		return err
	}

	t.it("exports only device memory, and its neighbors only on request", func(r *rig) {
		r.need(ur.CapabilityIPC)
		r.checkExportRules(func(m ur.Memory, flags ...ur.ExportFlags) error { return errOf(m.ExportIPC(flags...)) })
	})

	t.it("refuses a handle that is truncated, extended, altered or newer", func(r *rig) {
		handle := r.exportable(r.d).offer().Handle
		Expect(len(handle)).To(BeNumerically("<=", 512))
		Expect(open(r, append(bytes.Clone(handle), 0))).To(MatchError(ur.ErrInvalidIPCHandle))
		for i := range handle {
			Expect(open(r, handle[:i])).To(MatchError(ur.ErrInvalidIPCHandle), "the first %d bytes", i)
			altered := bytes.Clone(handle)
			altered[i]++
			want := ur.ErrInvalidIPCHandle
			if i == versionByte {
				want = ur.ErrUnsupportedVersion
			}
			Expect(open(r, altered)).To(MatchError(want), "byte %d", i)
		}
	})

	t.it("refuses the handle of another adapter", func(r *rig) {
		handle := r.exportable(r.d).offer().Handle
		Expect(open(r.another(ur.Config{}, renamedAdapter{r.adapter, "another"}).like(r), handle)).To(MatchError(ur.ErrInvalidIPCHandle))
	})

	t.it("refuses the handle of memory that this process has freed", func(r *rig) {
		b := r.exportable(r.d)
		handle := b.offer().Handle
		Expect(b.Free()).To(Succeed())
		r.exportable(r.d) // It may well have the same address.
		Expect(open(r, handle)).To(MatchError(ur.ErrInvalidIPCHandle))
	})

	t.it("has a driver that refuses a malformed token", func(r *rig) {
		r.need(ur.CapabilityIPC)
		Expect(errOf(r.driverOf(r.d).(driver.IPCDevice).OpenMemory([]byte{1, 2, 3}))).To(MatchError(ur.ErrInvalidIPCHandle))
	})
}

// checkExportRules checks what ExportIPC and ExportDMABuf have in common.
func (r *rig) checkExportRules(export func(ur.Memory, ...ur.ExportFlags) error) {
	own := r.alloc(ur.MemoryDevice, r.d, 64, ur.AllocExportable)
	Expect(export(own)).To(Succeed())
	Expect(export(own.Slice(8, 8))).To(MatchError(ur.ErrInvalidSize))
	for _, m := range []ur.Memory{r.alloc(ur.MemoryDevice, r.d, 64), r.alloc(ur.MemoryDevice, r.d, 64, ur.AllocUnpooled)} {
		Expect(export(m)).To(MatchError(ur.ErrExposesNeighbors))
		Expect(export(m, ur.ExportWithNeighbors)).To(Succeed())
	}
	Expect(export(r.alloc(ur.MemoryHost, r.d, 64), ur.ExportWithNeighbors)).To(MatchError(ur.ErrInvalidMemObject))
	if r.d.Supports(ur.CapabilityUSMShared) {
		Expect(export(r.alloc(ur.MemoryShared, r.d, 64), ur.ExportWithNeighbors)).To(MatchError(ur.ErrInvalidMemObject))
	}
}
