package main

import (
	"archive/zip"
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

// spec-1.zip is the whole of spec/ as the first release had it.
func TestTheFirstReleasesSpecStillGenerates(t *testing.T) {
	p := project{NewWithT(t), t.TempDir()}
	stored, err := zip.OpenReader("testdata/spec-1.zip")
	p.Expect(err).NotTo(HaveOccurred())
	defer stored.Close()
	p.Expect(os.CopyFS(p.path("spec"), stored)).To(Succeed())
	numbers := p.read("spec/ids.lock")

	p.succeeds()
	p.Expect(p.read("spec/ids.lock")).To(Equal(numbers))
	p.Expect(p.read("ur/calls_gen.go")).To(ContainSubstring("func (d *Device) EnablePeerAccess(peer *Device) (err error)"))
	p.Expect(p.read("adapters/cuda/driver_gen.go")).To(ContainSubstring(`"cuLaunchKernel"`))
}
