package hip

import (
	"os"
	"syscall"
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestMemoryThatIsUnregisteredDuringAQueryIsUnknown(t *testing.T) {
	g := NewWithT(t)
	const invalidValue = 1
	lib := standin.Build(t, standin.Config{Version: standin.ROCm63})
	d, _ := open(t, lib)
	page := Must(syscall.Mmap(-1, 0, os.Getpagesize(), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE))
	span := driver.Span{Addr: uintptr(unsafe.Pointer(&page[0])), Size: len(page), Kind: driver.MemoryHost}
	Must(d.(driver.RegisterDevice).Register(span))
	lib.Fail("hipPointerGetAttribute", 1, invalidValue) // the last of the query's calls
	info, err := d.(driver.PointerDevice).PointerInfo(span.Addr)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(info.Kind).To(Equal(driver.MemoryUnknown))
	Check(d.(driver.RegisterDevice).Unregister(span))
	Check(syscall.Munmap(page))
}
