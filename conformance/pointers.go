package conformance

import (
	"fmt"
	"math"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// foreignSize is a size that no driver rounds up.
const foreignSize = 2 << 20

func pointerSpecs(t *topic) {
	for _, kind := range memoryKinds() {
		pointerKindSpecs(t, kind)
	}

	t.it("of Go, of C and of nobody are unknown, and leave no error behind", func(r *rig) {
		for _, addr := range []uintptr{addressOf(make([]byte, 1<<20)), addressOf(r.pages(4096)), 0, 8, math.MaxUint} {
			Expect(r.c.PointerInfo(addr)).To(BeZero(), "%#x", addr)
			r.checkFill(r.q, r.buffer(ur.MemoryDevice, r.d, 64), 0, 1, 64)
		}
	})

	t.it("are unknown once their memory is back with the driver", func(r *rig) {
		m := r.alloc(ur.MemoryDevice, r.d, foreignSize, ur.AllocUnpooled)
		addr := m.Addr()
		Expect(m.Free()).To(Succeed())
		r.eventually(func() (ur.PointerInfo, error) { return r.c.PointerInfo(addr) }).Should(BeZero())
	})

	t.it("tell many neighbors apart", func(r *rig) {
		var all []ur.Memory
		for i := range 300 {
			all = append(all, r.alloc(ur.MemoryDevice, r.d, 1+7*i))
		}
		for _, m := range all {
			Expect(must(r.c.PointerInfo(m.Addr() + uintptr(m.Size()-1))).Base).To(Equal(m.Addr()))
		}
	})

	t.multi("name the device that owns them", func(r *rig) {
		r.need(ur.CapabilityPointerQueries)
		for _, d := range r.devices {
			for _, addr := range []uintptr{r.alloc(ur.MemoryDevice, d, 64).Addr(), r.foreignMemory(ur.MemoryDevice, d, 64)} {
				Expect(must(r.c.PointerInfo(addr + 1)).Device).To(BeIdenticalTo(d))
			}
		}
	})

	t.it("cannot be adopted beyond what the driver knows", func(r *rig) {
		r.need(ur.CapabilityPointerQueries)
		Expect(errOf(r.c.AdoptMemory(addressOf(r.pages(4096)), 64))).To(MatchError(ur.ErrInvalidMemObject))
		addr := r.foreignMemory(ur.MemoryDevice, r.d, foreignSize)
		for _, size := range []int{foreignSize, math.MaxInt} {
			Expect(errOf(r.c.AdoptMemory(addr+1, size))).To(Or(MatchError(ur.ErrInvalidSize), MatchError(ur.ErrInvalidMemObject)))
		}
	})

	registrationSpecs(t)
}

func pointerKindSpecs(t *topic, kind ur.MemoryKind) {
	t.it(fmt.Sprintf("into %v memory are described, pooled or not", kind), func(r *rig) {
		for _, m := range []ur.Memory{r.alloc(kind, r.d, 1000), r.alloc(kind, r.d, 1000, ur.AllocUnpooled)} {
			for _, offset := range []uintptr{0, 501, 999} {
				info := must(r.c.PointerInfo(m.Addr() + offset))
				expectExtent(info, kind, m.Addr(), 1000)
				Expect(info.Device).To(BeIdenticalTo(m.Device()))
			}
		}
	})

	t.it(fmt.Sprintf("into other code's %v memory are described, or else unknown", kind), func(r *rig) {
		addr := r.foreignMemory(kind, r.d, foreignSize)
		for _, offset := range []uintptr{0, 4099, foreignSize - 1} {
			info := must(r.c.PointerInfo(addr + offset))
			if !r.d.Supports(ur.CapabilityPointerQueries) {
				Expect(info).To(BeZero())
				continue
			}
			expectExtent(info, kind, addr, foreignSize)
			if kind == ur.MemoryDevice {
				Expect(info.Device).To(BeIdenticalTo(r.d))
			}
		}
	})

	t.it(fmt.Sprintf("into other code's %v memory are adopted, and Free leaves it to its owner", kind), func(r *rig) {
		r.need(ur.CapabilityPointerQueries)
		addr := r.foreignMemory(kind, r.d, foreignSize) + 4096
		b := r.scrambled(r.keep(must(r.c.AdoptMemory(addr, 1024))))
		Expect(b.Addr()).To(Equal(addr))
		Expect(b.Kind()).To(Equal(kind))
		r.exercise(r.q, b)
		Expect(b.Free()).To(Succeed())
		Expect(r.q.Fill(b.Memory, []byte{0})).To(MatchError(ur.ErrInvalidMemObject))
		r.expecting(r.keep(must(r.c.AdoptMemory(addr, 1024))), b.want).check()
	})

	t.it(fmt.Sprintf("into other code's %v memory are adopted several times over, each on its own", kind), func(r *rig) {
		r.need(ur.CapabilityPointerQueries)
		addr := r.foreignMemory(kind, r.d, foreignSize)
		part, whole := r.keep(must(r.c.AdoptMemory(addr, 4))), r.keep(must(r.c.AdoptMemory(addr, foreignSize)))
		Expect(must(r.c.MemoryAt(addr, 8)).Adopted()).To(BeTrue())
		Expect(r.alloc(kind, r.d, 8).Adopted()).To(BeFalse())
		Expect(part.Free()).To(Succeed())
		r.exercise(r.q, r.scrambled(whole.Slice(0, 1024)))
	})
}

func expectExtent(info ur.PointerInfo, kind ur.MemoryKind, base uintptr, size int) {
	GinkgoHelper()
	Expect(info.Kind).To(Equal(kind))
	Expect(info.Base).To(Equal(base))
	Expect(info.Size).To(Equal(size))
}

func registrationSpecs(t *topic) {
	reach := func(r *rig) {
		r.need(ur.CapabilityHostRegistration)
		for _, offset := range []int{0, 100} {
			data := r.pages(1 << 17)[offset:][:9000]
			copy(data, r.noise(len(data)))
			b := r.expecting(r.keep(must(r.c.RegisterHost(data))), data)
			Expect(b.Kind()).To(Equal(ur.MemoryHost))
			b.check("what the memory held before")
			for _, d := range r.devices {
				r.exercise(r.queueOf[d], b)
			}
			Expect(compare(data, b.want)).To(Succeed(), "the caller's own slice")
		}
	}
	t.it("that are registered become host memory, at any alignment", reach)
	t.multi("that are registered are in reach of every device", reach)

	t.it("are registered once at a time", func(r *rig) {
		r.need(ur.CapabilityHostRegistration)
		data, other := r.pages(1<<17), r.twin().like(r)
		m := r.keep(must(r.c.RegisterHost(data)))
		expectExtent(must(r.c.PointerInfo(m.Addr()+5)), ur.MemoryHost, m.Addr(), len(data))
		if r.d.Supports(ur.CapabilityPointerQueries) {
			Expect(must(other.c.PointerInfo(m.Addr() + 5)).Kind).To(Equal(ur.MemoryHost))
		}
		for _, c := range []*ur.Context{r.c, other.c} {
			Expect(errOf(c.RegisterHost(data))).To(MatchError(ur.ErrInvalidOperation))
			Expect(errOf(c.RegisterHost(data[1<<16:]))).To(MatchError(ur.ErrInvalidOperation))
		}
		r.exercise(r.q, r.scrambled(m.Slice(0, 1024)))

		Expect(m.Free()).To(Succeed())
		r.eventually(func() (ur.PointerInfo, error) { return r.c.PointerInfo(addressOf(data)) }).Should(BeZero())
		r.exercise(r.q, r.scrambled(r.keep(must(r.c.RegisterHost(data[:1024])))))
	})

	t.it("into Go's heap cannot be registered", func(r *rig) {
		r.need(ur.CapabilityHostRegistration)
		for _, size := range []int{64, 1 << 20} {
			Expect(errOf(r.c.RegisterHost(make([]byte, size)))).To(MatchError(ur.ErrInvalidValue))
		}
	})

	t.it("into Go's package variables cannot be registered", func(r *rig) {
		r.need(ur.CapabilityHostRegistration)
		Expect(errOf(r.c.RegisterHost(zeroedVariable[:]))).To(MatchError(ur.ErrInvalidValue))
		Expect(errOf(r.c.RegisterHost(presetVariable[:]))).To(MatchError(ur.ErrInvalidValue))
	})
}

// The linker puts these two in different sections.
var zeroedVariable, presetVariable = [64]byte{}, [64]byte{1}
