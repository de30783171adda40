package topology

import "strings"

var presets = []struct {
	name    string
	devices int
	link    func(Pair) Link
}{
	{"single", 1, nil},
	{"switch8", 8, func(Pair) Link { return Link{} }},
	// Two PCIe switches with two devices each. PCIe carries no GPU atomics.
	{"islands", 4, func(p Pair) Link { return Link{NoAccess: p.From/2 != p.To/2, NoAtomics: true} }},
	{"no-peer", 2, func(Pair) Link { return Link{NoAccess: true} }},
}

// Presets lists the names of the built-in machines.
func Presets() []string {
	names := make([]string, len(presets))
	for i, preset := range presets {
		names[i] = preset.name
	}
	return names
}

func loadPreset(name string) *Topology {
	for _, preset := range presets {
		if !strings.EqualFold(preset.name, name) {
			continue
		}
		t := New(preset.devices)
		for from := range preset.devices {
			for to := range preset.devices {
				if from != to {
					t.set(Pair{from, to}, preset.link(Pair{from, to}))
				}
			}
		}
		return t
	}
	return nil
}
