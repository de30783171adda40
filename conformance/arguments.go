package conformance

import (
	"errors"
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// invalidCall is a call with one bad argument.
type invalidCall struct {
	topic      string
	call       ur.Call
	argument   string
	problem    string
	want       error
	twoDevices bool
	run        func(*samples) error
}

func argumentSpecs(t *topic) {
	for _, c := range invalidCalls() {
		t.it(fmt.Sprintf("%v refuses %s that is %s", c.call, c.argument, c.problem), func(r *rig) {
			err := c.run(newSamples(r, r.neighbor(r.d)))
			Expect(err).To(MatchError(c.want))
			described, ok := errors.AsType[*ur.Error](err)
			Expect(ok).To(BeTrue(), "%T is not a *ur.Error", err)
			Expect(described.Call).To(Equal(c.call))
			Expect(described.Argument).To(Equal(c.argument))
		}, callLabels(c.topic, c.twoDevices)...)
	}
}

// callLabels returns the labels of a generated spec, given the file of spec/ that has its call.
func callLabels(topic string, twoDevices bool) []string {
	labels := map[string][]string{
		"usm-p2p": {labelP2P}, "ipc": {labelIPC}, "virtual": {labelVirtualMemory}, "rdma": {labelRDMA},
	}[topic]
	if twoDevices {
		labels = append(labels, labelMultiGPU)
	}
	return labels
}

// neighbor returns a device of the context other than d, or nil.
func (r *rig) neighbor(d *ur.Device) *ur.Device {
	for _, other := range r.devices {
		if other != d {
			return other
		}
	}
	return nil
}
