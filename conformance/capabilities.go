package conformance

import (
	"errors"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// gatedCall is a well-formed call that needs a capability.
type gatedCall struct {
	topic      string
	call       ur.Call
	needs      ur.Capability
	twoDevices bool
	run        func(*samples) error
}

// lastOfFirstRelease is the last capability that every adapter can know of. An adapter may be older
// than a later one, and then lacks it without saying why.
const lastOfFirstRelease = ur.CapabilityGraphs

func capabilitySpecs(t *topic) {
	t.it("are each declared, or missing for a stated reason", func(r *rig) {
		for _, d := range r.rt.Devices() {
			info := d.Info()
			Expect(ur.CapabilityValues()).To(ContainElements(info.Capabilities))
			for _, capability := range ur.CapabilityValues() {
				declared := slices.Contains(info.Capabilities, capability)
				Expect(d.Supports(capability)).To(Equal(declared), "%v on %v", capability, d)
				explained := info.Unsupported[capability] != ""
				if declared || capability <= lastOfFirstRelease {
					Expect(explained).NotTo(Equal(declared), "whether %v gives a reason to lack %v", d, capability)
				}
			}
		}
	})

	for _, c := range gatedCalls() {
		t.it(fmt.Sprintf("make %v unsupported exactly where %v is not declared", c.call, c.needs), func(r *rig) {
			for _, d := range testedDevices(r.rt) {
				if err := c.try(r, r.twin(), d); d.Supports(c.needs) {
					Expect(errors.Is(err, ur.ErrUnsupportedFeature)).To(BeFalse(), "%v", err)
				} else {
					Expect(err).To(MatchError(ur.ErrUnsupportedFeature), "on %v", d)
				}
			}
			Expect(c.try(r, r.without(c.needs), r.d)).To(MatchError(ur.ErrUnsupportedFeature), "with the capability hidden")
		}, callLabels(c.topic, c.twoDevices)...)
	}
}

// try makes the call on one of r's devices, as another runtime sees it. That runtime is then
// closed over whatever the call has made, so it skips the leak check.
func (c gatedCall) try(r *rig, other *lease, d *ur.Device) error {
	s := newSamples(other.on(other.device(d)), nil)
	if c.twoDevices {
		s.other = other.device(r.neighbor(d))
	}
	err := c.run(s)
	Expect(other.rt.Close()).To(Succeed())
	return err
}
