package conformance

import (
	"bytes"
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// versionByte is where a handle of memory or of an event gives its format.
const versionByte = 4

func (r *rig) ipcEvent() *ur.Event {
	GinkgoHelper()
	r.need(ur.CapabilityIPCEvents)
	return r.keepEvent(must(r.c.NewIPCEvent(r.d)))
}

func (r *rig) openEvent(handle ur.IPCHandle) *ur.Event {
	GinkgoHelper()
	return r.keepEvent(must(r.c.OpenIPCEvent(r.d, handle)))
}

func (r *rig) keepEvent(e *ur.Event) *ur.Event {
	r.later(e.Close, ur.ErrInvalidEvent)
	return e
}

// eventHandle is well formed, and names an event where the device can make one.
func (s *samples) eventHandle() ur.IPCHandle {
	if s.r.d.Supports(ur.CapabilityIPCEvents) {
		return must(s.r.ipcEvent().ExportIPC())
	}
	return must(ur.NativeIPCHandle{Adapter: s.r.adapter.Info().Name, Handle: []byte{1}, Event: true}.IPCHandle())
}

// rewrapped takes the vendor's handle out of one of urgo's and wraps it again, as happens when it
// passes through code that knows only the vendor's.
func rewrapped(handle ur.IPCHandle) ur.IPCHandle {
	GinkgoHelper()
	return must(must(handle.Native()).IPCHandle())
}

func ipcEventSpecs(t *topic) {
	t.it("are complete at first, and then follow their latest record, also through an alias", func(r *rig) {
		e := r.ipcEvent()
		handle, other := must(e.ExportIPC()), r.twin().like(r)
		for _, alias := range []*ur.Event{r.openEvent(handle), other.openEvent(rewrapped(handle))} {
			Expect(alias.Status()).To(Equal(ur.EventComplete))
			Expect(r.q.WaitFor(e)).To(Succeed())
			release := r.block(r.q)
			Expect(r.q.RecordIPCEvent(e)).To(Succeed())
			Expect(alias.Status()).To(Equal(ur.EventSubmitted))
			r.expectHeld(alias.Wait, release)
			release()
			Expect(alias.Wait(r.ctx)).To(Succeed())
		}
		alias := r.openEvent(handle)
		Expect(e.Close()).To(Succeed())
		Expect(r.q.RecordIPCEvent(alias)).To(Succeed())
		Expect(alias.Wait(r.ctx)).To(Succeed())
		Expect(errOf(r.c.OpenIPCEvent(r.d, handle))).To(MatchError(ur.ErrInvalidIPCHandle))
	})

	t.it("leave a queue that waits with the record that it met", func(r *rig) {
		e, consumer := r.ipcEvent(), r.newQueue(r.d)
		first := r.block(r.q)
		Expect(r.q.RecordIPCEvent(e)).To(Succeed())
		Expect(consumer.WaitFor(e)).To(Succeed())
		second := r.block(r.q)
		Expect(r.q.RecordIPCEvent(e)).To(Succeed())
		r.expectBlocked(consumer.Finish)
		first()
		r.finish(consumer)
		Expect(e.Status()).To(Equal(ur.EventSubmitted))
		second()
	})

	t.it("are not mistaken for plain events or for memory", func(r *rig) {
		e, plain := r.ipcEvent(), r.record(r.q)
		Expect(r.q.RecordIPCEvent(plain)).To(MatchError(ur.ErrInvalidEvent))
		Expect(errOf(plain.ExportIPC())).To(MatchError(ur.ErrInvalidEvent))
		Expect(errOf(e.Since(e))).To(MatchError(ur.ErrProfilingInfoNotAvailable))
		_, _, err := r.c.OpenIPC(r.d, must(e.ExportIPC()))
		Expect(err).To(MatchError(ur.ErrInvalidIPCHandle))
		Expect(errOf(r.c.OpenIPCEvent(r.d, newSamples(r, nil).ipcHandle()))).To(MatchError(ur.ErrInvalidIPCHandle))
		newer := must(e.ExportIPC())
		newer[versionByte]++
		Expect(errOf(r.c.OpenIPCEvent(r.d, newer))).To(MatchError(ur.ErrUnsupportedVersion))
		Expect(errOf(r.driverOf(r.d).(driver.IPCEventDevice).OpenIPCEvent([]byte{1, 2, 3}))).To(MatchError(ur.ErrInvalidIPCHandle))
	})

	t.multi("are recorded on their own device, and waited for on any", func(r *rig) {
		e, other := r.ipcEvent(), r.queueOf[r.devices[1]]
		Expect(other.RecordIPCEvent(e)).To(MatchError(ur.ErrInvalidEvent))
		release := r.block(r.q)
		Expect(r.q.RecordIPCEvent(e)).To(Succeed())
		Expect(other.WaitFor(e)).To(Succeed())
		r.expectBlocked(other.Finish)
		release()
		r.finish(other)
	})

	t.across("order two processes round after round, recorded by the exporter or the importer", func(r *rig) {
		r.need(ur.CapabilityIPC, ur.CapabilityIPCEvents, ur.CapabilityHostFunctions)
		data, handles := r.take(receive[offer](r.other())), receive[[]ur.IPCHandle](r.other())
		filled, copied := r.openEvent(handles[0]), r.openEvent(rewrapped(handles[1]))
		const rounds = 3
		all := r.buffer(ur.MemoryDevice, r.d, rounds*exportSize)
		for i := range rounds {
			part := all.slice(i*exportSize, (i+1)*exportSize)
			r.other().meet()
			Expect(filled.Status()).To(Equal(ur.EventSubmitted))
			Expect(r.q.WaitFor(filled)).To(Succeed())
			Expect(r.q.Copy(part.Memory, data.Memory)).To(Succeed())
			Expect(r.q.RecordIPCEvent(copied)).To(Succeed())
			r.expectBlocked(r.q.Finish)
			r.other().meet()
			copy(part.want, bytes.Repeat([]byte{byte(i)}, exportSize))
		}
		all.check()
		Expect(filled.Wait(r.ctx)).To(Succeed())
		Expect(filled.Close()).To(Succeed())
		Expect(copied.Close()).To(Succeed())
		r.other().meet()
	}, func(r *rig) {
		data, filled, copied := r.exportable(r.d), r.ipcEvent(), r.ipcEvent()
		r.other().send(data.offer())
		r.other().send([]ur.IPCHandle{must(filled.ExportIPC()), must(copied.ExportIPC())})
		for i := range 3 {
			Expect(r.q.WaitFor(copied)).To(Succeed())
			release := r.block(r.q)
			Expect(r.q.Fill(data.Memory, []byte{byte(i)})).To(Succeed())
			Expect(r.q.RecordIPCEvent(filled)).To(Succeed())
			r.other().meet()
			r.other().meet()
			release()
		}
		r.other().meet()
	})

	t.across("end a wait for a dead process with the caller's context, and still close", func(r *rig) {
		r.need(ur.CapabilityHostFunctions)
		e := r.ipcEvent()
		r.other().send(must(e.ExportIPC()))
		r.other().meet()
		Expect(r.suite.dismiss(0)).NotTo(Succeed())
		r.expectBlocked(e.Wait)
		Expect(r.await(background(r.rt.Close))).To(Succeed())
	}, func(r *rig) {
		e := r.openEvent(receive[ur.IPCHandle](r.other()))
		r.block(r.q)
		Expect(r.q.RecordIPCEvent(e)).To(Succeed())
		r.other().meet()
		r.other().meet() // It is killed here.
	})
}

func nativeIPCSpecs(t *topic) {
	t.it("gives the exporting process an alias for the vendor's handle too", func(r *rig) {
		r.need(ur.CapabilityIPC)
		first, second := r.buffer(ur.MemoryDevice, r.d, 1000), r.buffer(ur.MemoryDevice, r.d, 1000)
		first.offer(ur.ExportWithNeighbors) // It may have the same handle of the vendor's.
		o := second.slice(100, 900).offer(ur.ExportWithNeighbors)
		o.Handle = rewrapped(o.Handle)
		Expect(r.take(o).Addr()).To(Equal(second.Addr() + 100))
	})

	t.across("converts a handle to the vendor's with an offset, and back", func(r *rig) {
		r.need(ur.CapabilityIPC)
		o := receive[offer](r.other())
		native, impl := must(o.Handle.Native()), r.driverOf(r.d).(driver.IPCDevice)
		Expect(native.Size).To(Equal(len(o.Data)))
		Expect(native.Owner).To(Equal(o.Owner))

		// Other code opens it with the driver alone.
		whole, got := must(impl.OpenMemory(native.Handle)), r.buffer(ur.MemoryHost, r.d, native.Size)
		q := must(impl.NewQueue())
		Expect(q.Copy(driver.Span{Addr: got.Addr(), Size: got.Size(), Kind: ur.MemoryHost},
			driver.Span{Addr: whole.Addr + uintptr(native.Offset), Size: native.Size, Kind: ur.MemoryDevice})).To(Succeed())
		waited := func(context.Context, bool) error { return nil }
		if s, ok := impl.(driver.SanitizingDevice); ok && s.Sanitizer() != nil {
			waited = s.Sanitizer().WaitingForQueue(q)
		}
		Expect(errors.Join(q.Finish(r.ctx), waited(r.ctx, true), q.Close(), impl.CloseMemory(whole))).To(Succeed())
		r.expecting(got.Memory, o.Data).check()

		original := r.take(o)
		native.Offset, native.Size = native.Offset+8, native.Size-8
		Expect(r.take(offer{must(native.IPCHandle()), o.Data[8:], o.Owner}).Addr()).To(Equal(original.Addr() + 8))
		r.other().meet()
	}, func(r *rig) {
		r.other().send(r.exportable(r.d).slice(1028, 3000).offer())
		r.other().meet()
	})
}
