package topology

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/ur/driver"
)

// format is the only version of the file so far.
const format = 1

type file struct {
	yamlfile.Pos
	Format   int         `yaml:"format"`
	Devices  deviceList  `yaml:"devices"`
	MaxPeers int         `yaml:"max_peers"`
	Links    []linkEntry `yaml:"links"`
}

type deviceEntry struct {
	yamlfile.Pos
	Name         string              `yaml:"name"`
	Memory       byteSize            `yaml:"memory"`
	Capabilities []driver.Capability `yaml:"capabilities"`
}

type linkEntry struct {
	yamlfile.Pos
	From    int   `yaml:"from"`
	To      int   `yaml:"to"`
	Access  bool  `yaml:"access"`
	Atomics bool  `yaml:"atomics"`
	Fault   Fault `yaml:"fault"`
}

type deviceList []deviceEntry

// SetShorthand reads a count in place of the list.
func (l *deviceList) SetShorthand(text string) error {
	n, err := yamlfile.ParseInt(text)
	if err != nil {
		return err
	}
	if err := CheckCount(n); err != nil {
		return err
	}
	*l = make(deviceList, n)
	return nil
}

func loadFile(path string) (*Topology, error) {
	f := file{Format: format, Devices: make(deviceList, DefaultDevices), MaxPeers: MaxDevices}
	if err := yamlfile.Load(path, &f); err != nil {
		return nil, err
	}
	b := builder{stated: map[linkKey]statement{}}
	b.machine(&f)
	if err := b.Err(); err != nil {
		return nil, err
	}
	return b.topology, nil
}

// A builder turns a file into a machine, and collects the mistakes on the way.
type builder struct {
	yamlfile.Problems
	topology *Topology
	stated   map[linkKey]statement
}

type linkKey struct {
	Pair
	key string
}

type statement struct {
	value any
	line  int
}

func (b *builder) machine(f *file) {
	if f.Format != format {
		b.Add(f.At("format"), "format %d is not supported: this version reads format %d", f.Format, format)
		return
	}
	if err := CheckCount(len(f.Devices)); err != nil {
		b.Add(f.At("devices"), "devices: %v", err)
		return
	}
	if f.MaxPeers < 0 {
		b.Add(f.At("max_peers"), "max_peers: %d is negative", f.MaxPeers)
	}
	b.topology = New(len(f.Devices))
	b.topology.MaxPeers = f.MaxPeers
	for i, entry := range f.Devices {
		b.device(&b.topology.Devices[i], entry)
	}
	for _, entry := range f.Links {
		b.link(entry)
	}
}

func (b *builder) device(d *Device, e deviceEntry) {
	d.Name = cmp.Or(strings.TrimSpace(e.Name), d.Name)
	if strings.ContainsFunc(d.Name, unicode.IsControl) {
		b.Add(e.At("name"), "name: %q holds a control character", d.Name)
	}
	d.Memory = cmp.Or(int(e.Memory), d.Memory)
	if !e.Has("capabilities") {
		return
	}
	at := e.At("capabilities")
	for _, c := range driver.CapabilityValues() {
		if !slices.Contains(e.Capabilities, c) {
			d.Remove(c, "not among the capabilities at "+at.Where())
		}
	}
	for _, c := range e.Capabilities {
		if !d.Has(c) {
			b.Add(at, "capabilities: %v is impossible: %s", c, d.Lacks(c))
		}
	}
}

func (b *builder) link(e linkEntry) {
	if !e.Has("from") || !e.Has("to") {
		b.Add(e.Pos, "a link needs both from and to")
		return
	}
	pair := Pair{e.From, e.To}
	err := b.topology.Edit(pair, func(l *Link) {
		if b.states(e, "access", e.Access) {
			l.NoAccess = !e.Access
		}
		if b.states(e, "atomics", e.Atomics) {
			l.NoAtomics = !e.Atomics
		}
		if b.states(e, "fault", e.Fault) {
			l.Break(Traffic{}, e.Fault)
		}
		if l.NoAccess && b.stated[linkKey{pair, "atomics"}].value == true {
			b.Add(e.Pos, "the link from %d to %d cannot have atomics without access", e.From, e.To)
		}
	})
	if err != nil {
		b.Add(e.Pos, "%v", err)
	}
}

// states reports whether the entry is the first to give its link a value for key.
// Later entries may only repeat that value.
func (b *builder) states(e linkEntry, key string, value any) bool {
	if !e.Has(key) {
		return false
	}
	id := linkKey{Pair{e.From, e.To}, key}
	first, repeated := b.stated[id]
	if !repeated {
		b.stated[id] = statement{value, e.At(key).Line}
	} else if first.value != value {
		b.Add(e.At(key), "%s: %v contradicts line %d, which says %v for the link from %d to %d",
			key, value, first.line, first.value, e.From, e.To)
	}
	return !repeated
}
