package topology

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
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
	Format      int                `yaml:"format"`
	Devices     deviceList         `yaml:"devices"`
	Visible     yamlfile.List[int] `yaml:"visible"`
	MaxPeers    int                `yaml:"max_peers"`
	LocalMemory localSize          `yaml:"local_memory"`
	RDMA        rdmaEntry          `yaml:"rdma"`
	Shared      sharedEntry        `yaml:"shared_bandwidth"`
	Links       []linkEntry        `yaml:"links"`
}

type sharedEntry struct {
	Peers byteRate `yaml:"peers"`
	Host  byteRate `yaml:"host"`
}

type deviceEntry struct {
	yamlfile.Pos
	Name          string                           `yaml:"name"`
	UUID          uuid                             `yaml:"uuid"`
	Memory        byteSize                         `yaml:"memory"`
	LocalMemory   localSize                        `yaml:"local_memory"`
	Capabilities  yamlfile.List[driver.Capability] `yaml:"capabilities"`
	Without       yamlfile.List[driver.Capability] `yaml:"without"`
	RDMA          rdmaEntry                        `yaml:"rdma"`
	HostBandwidth byteRate                         `yaml:"host_bandwidth"`
	Fault         Fault                            `yaml:"fault"`
}

type uuid driver.UUID

// UnmarshalText also takes the form that nvidia-smi prints.
func (u *uuid) UnmarshalText(text []byte) error {
	return (*driver.UUID)(u).UnmarshalText(bytes.TrimPrefix(bytes.ToLower(text), []byte("gpu-")))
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

type rdmaEntry struct {
	yamlfile.Pos
	Flush    yamlfile.List[driver.RDMAFlushOptions] `yaml:"flush"`
	Ordering driver.RDMAOrdering                    `yaml:"ordering"`
	off      bool
}

// SetShorthand reads whether RDMA is supported at all.
func (e *rdmaEntry) SetShorthand(text string) error {
	on, err := yamlfile.ParseBool(text)
	e.off = !on
	return err
}

func (e rdmaEntry) apply(info *driver.RDMAInfo) {
	info.Supported = !e.off
	if e.Has("flush") {
		info.FlushOptions = 0
		for _, option := range e.Flush {
			info.FlushOptions |= option
		}
	}
	if e.Has("ordering") {
		info.Ordering = e.Ordering
	}
}

type linkEntry struct {
	yamlfile.Pos
	From         int                      `yaml:"from"`
	To           int                      `yaml:"to"`
	Access       bool                     `yaml:"access"`
	Atomics      bool                     `yaml:"atomics"`
	Interconnect Interconnect             `yaml:"interconnect"`
	Bandwidth    byteRate                 `yaml:"bandwidth"`
	Fault        Fault                    `yaml:"fault"`
	Mechanism    yamlfile.List[Mechanism] `yaml:"mechanism"`
	Memory       yamlfile.List[Memory]    `yaml:"memory"`
}

func fromFile(doc *yamlfile.Document) (*Topology, error) {
	f := file{Devices: make(deviceList, DefaultDevices), MaxPeers: MaxDevices}
	if err := doc.Decode(&f); err != nil {
		return nil, err
	}
	b := builder{stated: map[subject]statement{}}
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
	stated   map[subject]statement
}

// A subject is one thing about a link that a file can state.
type subject struct {
	Pair
	key       string
	mechanism Mechanism
	memory    Memory
}

type statement struct {
	value any
	line  int
}

func (b *builder) machine(f *file) {
	if err := CheckCount(len(f.Devices)); err != nil {
		b.Add(f.At("devices"), "devices: %v", err)
		return
	}
	if f.MaxPeers < 0 {
		b.Add(f.At("max_peers"), "max_peers: %d is negative", f.MaxPeers)
	}
	b.topology = New(len(f.Devices))
	b.topology.MaxPeers = f.MaxPeers
	b.topology.SharedPeerBandwidth, b.topology.SharedHostBandwidth = int(f.Shared.Peers), int(f.Shared.Host)
	for i, entry := range f.Devices {
		f.RDMA.apply(&b.topology.Devices[i].RDMA)
		b.topology.Devices[i].LocalMemory = int(cmp.Or(entry.LocalMemory, f.LocalMemory, DefaultLocalMemory))
		b.device(&b.topology.Devices[i], entry)
	}
	for i, entry := range f.Devices {
		if other := b.topology.twin(i); other >= 0 && entry.Has("uuid") {
			b.Add(entry.At("uuid"), "uuid: device %d has it too", other)
		}
	}
	if f.Has("visible") {
		if err := b.topology.SetVisible(f.Visible); err != nil {
			b.Add(f.At("visible"), "visible: %v", err)
		}
	}
	for _, entry := range f.Links {
		b.link(entry)
	}
}

// twin returns another device with the UUID of this one, or -1.
func (t *Topology) twin(device int) int {
	for i, d := range t.Devices {
		if i != device && d.UUID == t.Devices[device].UUID {
			return i
		}
	}
	return -1
}

// describe takes the values that are not zero.
func (d *Device) describe(name string, id uuid, memory int) error {
	name = strings.TrimSpace(name)
	if strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%q holds a control character", name)
	}
	if len(name) > 255 {
		return errors.New("it is longer than 255 bytes")
	}
	d.Name, d.UUID, d.Memory = cmp.Or(name, d.Name), cmp.Or(driver.UUID(id), d.UUID), cmp.Or(memory, d.Memory)
	return nil
}

func (b *builder) device(d *Device, e deviceEntry) {
	if err := d.describe(e.Name, e.UUID, int(e.Memory)); err != nil {
		b.Add(e.At("name"), "name: %v", err)
	}
	d.HostBandwidth, d.Hung = int(e.HostBandwidth), e.Fault == Hang
	if e.Fault != None && !d.Hung {
		b.Add(e.At("fault"), "fault: a whole device can only hang: %v is a fault of a link", e.Fault)
	}
	if e.Has("rdma") {
		e.RDMA.apply(&d.RDMA)
	}
	for _, c := range e.Without {
		d.Remove(c, "removed at "+e.At("without").Where())
	}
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
		if reason := d.ruledOut(c); reason != "" {
			b.Add(at, "capabilities: %v is impossible: %s", c, reason)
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
		if b.states(e, subject{Pair: pair, key: "access"}, e.Access) {
			l.NoAccess = !e.Access
		}
		if b.states(e, subject{Pair: pair, key: "atomics"}, e.Atomics) {
			l.NoAtomics = !e.Atomics
		}
		if b.states(e, subject{Pair: pair, key: "bandwidth"}, e.Bandwidth) {
			l.Bandwidth = int(e.Bandwidth)
		}
		if b.states(e, subject{Pair: pair, key: "interconnect"}, e.Interconnect) {
			l.Interconnect = e.Interconnect
		}
		b.fault(e, l)
		if l.NoAccess && b.stated[subject{Pair: pair, key: "atomics"}].value == true {
			b.Add(e.Pos, "the link from %d to %d cannot have atomics without access", e.From, e.To)
		}
	})
	if err != nil {
		b.Add(e.Pos, "%v", err)
	}
}

func (b *builder) fault(e linkEntry, l *Link) {
	for key, entries := range map[string]int{"mechanism": len(e.Mechanism), "memory": len(e.Memory)} {
		if e.Has(key) && !e.Has("fault") {
			b.Add(e.At(key), "%s limits a fault, and this entry has none", key)
		} else if e.Has(key) && entries == 0 {
			b.Add(e.At(key), "%s: the list is empty", key)
		}
	}
	for mechanism, memory := range (Traffic{e.Mechanism, e.Memory}).All() {
		if b.states(e, subject{Pair{e.From, e.To}, "fault", mechanism, memory}, e.Fault) {
			l.Faults[mechanism][memory] = e.Fault
		}
	}
}

// states reports whether the entry is the first to give a value for the subject.
// Later entries may only repeat that value.
func (b *builder) states(e linkEntry, s subject, value any) bool {
	if !e.Has(s.key) {
		return false
	}
	first, repeated := b.stated[s]
	if !repeated {
		b.stated[s] = statement{value, e.At(s.key).Line}
	} else if first.value != value {
		b.Add(e.At(s.key), "%s: %v contradicts line %d, which says %v for the link from %d to %d",
			s.key, value, first.line, first.value, e.From, e.To)
	}
	return !repeated
}
