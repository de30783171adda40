package settings

import (
	"bytes"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		name             string
		flags, env, want Selection
		refusal          string
	}{
		{name: "nothing set"},
		{name: "variable", env: Selection{Adapter: " HIP "}, want: Selection{Adapter: HIP}},
		{name: "flag over variable", flags: Selection{Adapter: "Cuda"}, env: Selection{Adapter: "bad"}, want: Selection{Adapter: CUDA}},
		{name: "topology implies null", env: Selection{Topology: "single"}, want: Selection{Adapter: Null, Topology: "single"}},
		{name: "topology flag over both variables", flags: Selection{Topology: "a"}, env: Selection{Adapter: CUDA, Topology: "b"}, want: Selection{Adapter: Null, Topology: "a"}},
		{name: "real adapter ignores the variable", flags: Selection{Adapter: CUDA}, env: Selection{Topology: "a"}, want: Selection{Adapter: CUDA}},
		{name: "null takes the variable", flags: Selection{Adapter: Null}, env: Selection{Topology: "a"}, want: Selection{Adapter: Null, Topology: "a"}},
		{name: "sanitizer on", env: Selection{sanitize: " True", silenced: "a*"}, want: Selection{sanitize: on, silenced: "a*"}},
		{name: "sanitizer warns", env: Selection{sanitize: "WARN"}, want: Selection{sanitize: "warn"}},
		{name: "sanitizer off", env: Selection{sanitize: "0"}},
		{name: "unknown sanitizer mode", env: Selection{sanitize: "2"}, refusal: `URGO_SANITIZE is "2"`},
		{name: "logical devices", env: Selection{LogicalDevices: 4}, want: Selection{LogicalDevices: 4}},
		{name: "logical flag over its variable alone", flags: Selection{LogicalDevices: 2}, env: Selection{Adapter: HIP, LogicalDevices: 4}, want: Selection{Adapter: HIP, LogicalDevices: 2}},
		{name: "too many logical devices", env: Selection{LogicalDevices: 65}, refusal: `URGO_LOGICAL_DEVICES is "65"`},
		{name: "unknown flag", flags: Selection{Adapter: "metal"}, refusal: `--adapter is "metal"`},
		{name: "unknown variable", env: Selection{Adapter: "metal"}, refusal: `URGO_ADAPTER is "metal"`},
		{name: "flags disagree", flags: Selection{Adapter: CUDA, Topology: "a"}, refusal: "--topology describes simulated devices, but --adapter is cuda"},
		{name: "variables disagree", env: Selection{Adapter: HIP, Topology: "a"}, refusal: "URGO_TOPOLOGY describes simulated devices, but URGO_ADAPTER is hip"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			t.Setenv("URGO_SANITIZE", c.env.sanitize)
			t.Setenv("URGO_SANITIZE_SILENCE", c.env.silenced)
			t.Setenv("URGO_LOGICAL_DEVICES", strconv.Itoa(c.env.LogicalDevices))
			t.Setenv("URGO_ADAPTER", c.env.Adapter)
			t.Setenv("URGO_TOPOLOGY", c.env.Topology)
			got, err := Resolve(c.flags)
			g.Expect(got).To(Equal(c.want))
			g.Expect(err != nil).To(Equal(c.refusal != ""))
			if err != nil {
				g.Expect(err).To(MatchError(ContainSubstring(c.refusal)))
			}
		})
	}
}

func TestNullIsNeverAFallback(t *testing.T) {
	for adapter, want := range map[string][]string{"": {CUDA, HIP}, CUDA: {CUDA}, HIP: {HIP}, Null: {Null}} {
		var got []string
		for _, a := range (Selection{Adapter: adapter}).Adapters() {
			got = append(got, a.Info().Name)
		}
		NewWithT(t).Expect(got).To(HaveExactElements(want), adapter)
	}
}

func TestTracer(t *testing.T) {
	g := NewWithT(t)
	for value, want := range map[string]bool{"": false, "0": false, "Off": false, "1": true} {
		t.Setenv("URGO_TRACE", value)
		var log bytes.Buffer
		rt, err := ur.Config{Tracer: Tracer(&log)}.Open(Selection{Adapter: Null}.Adapters()...)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(rt.Close()).To(Succeed())
		g.Expect(strings.Contains(log.String(), "Runtime.Close")).To(Equal(want), value)
	}
}
