package topology

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur/driver"
)

var (
	fixtures    = []string{"format1.yml", "schema1.json", "matrix.txt"}
	fixtureUUID = driver.UUID{0, 0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88, 0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee, 0xff}
)

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return strings.ReplaceAll(string(data), "\r\n", "\n") // as git may check it out
}

func parse(t *testing.T, text string) *Topology {
	t.Helper()
	machine, err := Parse("f", []byte(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return machine
}

func broken(fault Fault) (l Link) {
	l.Break(Traffic{}, fault)
	return l
}

func TestTheStoredFileOfFormat1(t *testing.T) {
	g, m := NewWithT(t), parse(t, fixture(t, "format1.yml"))
	g.Expect(m.MaxPeers).To(Equal(2))
	g.Expect(m.Devices).To(HaveExactElements(
		And(HaveField("Name", "Big"), HaveField("UUID", fixtureUUID), HaveField("Memory", 80<<30),
			HaveField("RDMAInfo()", driver.RDMAInfo{Supported: true, FlushOptions: driver.RDMAFlushByHost, Ordering: driver.RDMAOrderingOwner})),
		And(HaveField("Name", "GPU 1"), HaveField("Memory", 24_000_000_000),
			HaveField("RDMAInfo()", driver.RDMAInfo{Supported: true, FlushOptions: driver.RDMAFlushByHost | driver.RDMAFlushByMemOps, Ordering: driver.RDMAOrderingAllDevices})),
		HaveField("RDMAInfo()", BeZero()),
		HaveField("Memory", DefaultMemory),
	))
	g.Expect(m.Devices[1].Lacks(driver.CapabilityGraphs)).To(Equal("removed at f:8"))
	g.Expect(m.Devices[2].Lacks(driver.CapabilityIPC)).To(Equal("not among the capabilities at f:10"))
	g.Expect(m.Devices[2].Has(driver.CapabilityKernels)).To(BeTrue())

	var mixed, failing Link
	mixed.Faults[ByLoad][Pooled], mixed.Faults[ByStore][Virtual], mixed.Faults[ByAtomics][Virtual] = Drop, Hang, Hang
	failing.Faults[ByCopy][Plain] = Error
	slow := Link{NoAtomics: true, Bandwidth: 12_500_000_000}
	g.Expect(m.Links).To(Equal(map[Pair]Link{{0, 1}: {NoAccess: true}, {0, 2}: slow, {2, 3}: broken(Corrupt), {1, 0}: mixed, {1, 2}: failing}))
	g.Expect(m.View().Devices).To(Equal([]Device{m.Devices[2], m.Devices[0], m.Devices[1]}))
	g.Expect(m.View().Links).To(Equal(map[Pair]Link{{1, 2}: {NoAccess: true}, {1, 0}: slow, {2, 1}: mixed, {2, 0}: failing}))
}

func TestAReportBecomesItsMachine(t *testing.T) {
	g, m := NewWithT(t), parse(t, fixture(t, "schema1.json"))
	g.Expect(m.Devices).To(HaveExactElements(
		And(HaveField("Name", "Made-up A"), HaveField("UUID", fixtureUUID), HaveField("Memory", 80<<30)),
		And(HaveField("Name", "Made-up B"), HaveField("UUID", New(2).Devices[1].UUID), HaveField("Memory", DefaultMemory)),
		HaveField("Name", "Made-up C"),
	))
	hung, none := broken(Hang), Link{NoAccess: true, NoAtomics: true}
	hung.NoAtomics = true
	var partly Link
	partly.Faults[ByLoad][Pooled], partly.Faults[ByStore][Virtual] = Corrupt, Error
	g.Expect(m.Links).To(Equal(map[Pair]Link{
		{0, 1}: {Bandwidth: 9.5e9}, {1, 0}: hung, {0, 2}: none, {2, 0}: none, {1, 2}: partly, {2, 1}: {Bandwidth: 300e9},
	}))
}

func TestAReportKeepsItsKindsOfLink(t *testing.T) {
	for label, want := range map[string]Link{
		`"nv2"`: {Interconnect: "NV2"}, `"XGMI 50 GB/s"`: {Interconnect: "XGMI 50 GB/s"}, `"UALink x4"`: {Interconnect: "UALink x4"}, `"\u001b[2J"`: {}, `null`: {},
	} {
		m := parse(t, strings.Replace(fixture(t, "schema1.json"), `"gb_per_s": 9.5`, `"interconnect": `+label, 1))
		NewWithT(t).Expect(m.Links[Pair{0, 1}]).To(Equal(want), label)
	}
}

func TestOnlyAReportWithKindsGivesHostSpeeds(t *testing.T) {
	old := strings.Replace(fixture(t, "schema1.json"), `"host_links": [`,
		`"host_links": [{"from": "host", "to": 5, "gb_per_s": 6}, {"from": 5, "to": "host", "gb_per_s": 3}, `, 1)
	NewWithT(t).Expect(parse(t, old).Devices).To(HaveEach(HaveField("HostSpeed()", int(50e9))))
	NewWithT(t).Expect(parse(t, strings.Replace(old, `"access"`, `"interconnect": "PIX", "access"`, 1)).Devices).To(HaveExactElements(
		HaveField("HostSpeed()", int(25e9)), HaveField("HostSpeed()", int(25e9)), HaveField("HostSpeed()", int(3e9))))
}

func TestAReportMayBeLargerThanATopologyFile(t *testing.T) {
	report := fixture(t, "schema1.json")
	NewWithT(t).Expect(parse(t, strings.Replace(report, "node7", strings.Repeat("x", 2<<20), 1))).To(Equal(parse(t, report)))
}

func TestAMatrixBecomesItsMachine(t *testing.T) {
	g, text := NewWithT(t), fixture(t, "matrix.txt")
	nv, pxb, node := Link{Interconnect: "NV12"}, Link{NoAtomics: true, Interconnect: "PXB"}, Link{NoAtomics: true, Interconnect: "NODE"}
	none := Link{NoAccess: true, NoAtomics: true, Interconnect: "SYS"}
	want := New(4)
	want.Notes = []string{guessedOnNVIDIA}
	want.Links = map[Pair]Link{
		{0, 1}: nv, {1, 0}: nv, {0, 2}: pxb, {2, 0}: pxb, {1, 2}: node, {2, 1}: node,
		{0, 3}: none, {3, 0}: none, {1, 3}: none, {3, 1}: none, {2, 3}: none, {3, 2}: none,
	}
	want.suitHostLinks()
	for _, pasted := range []string{
		text,
		strings.ReplaceAll(text, "\x1b", ""),
		strings.TrimSpace(strings.ReplaceAll(text, "\t", " ")),
		strings.ReplaceAll(text, "\t", "\u00a0 "),
		strings.ReplaceAll(text, "\n", "\n\n"),
		strings.ToLower(text),
		"```\nroot@node7:~# nvidia-smi topo -m\n" + text + "root@node7:~#\n```",
	} {
		g.Expect(parse(t, pasted)).To(Equal(want))
	}
	g.Expect(parse(t, "\tGPU0\tCPU Affinity\nGPU0\t X \t0-7\n")).To(Equal(New(1)))
	g.Expect(parse(t, "devices:\n  - name:\n      GPU0\n").Devices[0].Name).To(Equal("GPU0"))
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEachKindOfFileIsTheSameHoweverItIsSaved(t *testing.T) {
	for _, name := range fixtures {
		text := fixture(t, name)
		for _, saved := range []string{
			"\ufeff" + text,
			strings.ReplaceAll(text, "\n", "\r\n"),
			strings.ReplaceAll(text, "\n", "\r"),
			strings.ReplaceAll(text, "\n", " # caf\xe9\n"),
			strings.TrimSpace(text),
			inUTF16(text, binary.LittleEndian),
			inUTF16(text, binary.BigEndian),
		} {
			NewWithT(t).Expect(parse(t, saved)).To(Equal(parse(t, text)), "%q", saved)
		}
	}
}

func TestValuesAreTheSameHoweverTheyAreTyped(t *testing.T) {
	NewWithT(t).Expect(parse(t, `
devices: [{uuid: GPU-0011223344556677-8899AABBCCDDEEFF}, {}, {}]
max_peers: 2.0
visible: '1'
rdma: {flush: MEM-OPS, ordering: " Owner"}
links:
  - &slow {from: "0", to: 01, atomics: "No", bandwidth: 1gb/S, fault: HANG, mechanism: Load, memory: [POOLED]}
  - *slow
  - {<<: *slow, to: 2}
`)).To(Equal(parse(t, `
devices: [{uuid: 00112233-4455-6677-8899-aabbccddeeff}, {}, {}]
max_peers: 2
visible: [1]
rdma: {flush: [mem-ops], ordering: owner}
links:
  - {from: 0, to: 1, atomics: false, bandwidth: 1000 MB/s, fault: hang, mechanism: load, memory: pooled}
  - {from: 0, to: 2, atomics: false, bandwidth: 1GB, fault: hang, mechanism: load, memory: pooled}
`)))
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int{
		"4096": 4096, "80GB": 80e9, "80 GiB": 80 << 30, "80\u00a0gib": 80 << 30, "80Gi": 80 << 30, "81559MiB": 81559 << 20,
		"1.5 KiB": 1536, "0.1kb": 100, `" 2 TB "`: 2e12, "8e10": 80e9, "1_000 B": 1000,
	} {
		NewWithT(t).Expect(parse(t, "devices: [{memory: "+text+"}]").Devices[0].Memory).To(Equal(want), text)
	}
}

func TestLocalMemory(t *testing.T) {
	g, machine := NewWithT(t), parse(t, "local_memory: 99 KiB\ndevices: [{}, {local_memory: 163 KiB}]")
	g.Expect(machine.Devices).To(HaveExactElements(HaveField("LocalMemory", 99<<10), HaveField("LocalMemory", 163<<10)))
	unstated := []*Topology{parse(t, fixture(t, "format1.yml")), parse(t, fixture(t, "schema1.json")), parse(t, fixture(t, "matrix.txt"))}
	for _, name := range Presets() {
		unstated = append(unstated, loadPreset(name))
	}
	for _, machine := range unstated {
		g.Expect(machine.View().Devices).To(HaveEach(HaveField("LocalMemory", 232448)))
	}
}

func TestAMistakeHasItsLineAndCause(t *testing.T) {
	const link = "devices: 2\nlinks:\n  - {from: 0, to: 1, "
	report, matrix := fixture(t, "schema1.json"), fixture(t, "matrix.txt")
	edit := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for _, c := range []struct{ text, want string }{
		{"", "1: the file is empty"},
		{"devices: 2\ncolour: red", `2: unknown key "colour"`},
		{"\ndevices:", "2: devices has no value"},
		{"devices: 257", "1: devices: a machine has 1 to 256 devices, not 257"},
		{"devices: 99999999999", "1: devices: a machine has 1 to 256 devices"},
		{"devices: []", "1: devices: a machine has 1 to 256 devices, not 0"},
		{"devices:\n" + strings.Repeat("- {}\n", 257), "1: devices: a machine has 1 to 256 devices, not 257"},
		{"#" + strings.Repeat(" ", 1<<20), "1: the file is larger than the limit of 1 MiB"},
		{"colour: red\nformat: 2", "2: format 2 is not supported: this version of urgo reads format 1"},
		{"max_peers: -1", "1: max_peers: -1 is negative"},
		{"visible: [0, 4]", "1: visible: device 4 is out of range"},
		{"visible: []", "1: visible: at least one"},
		{"rdma: maybe", `1: rdma: "maybe" is neither true nor false`},
		{"rdma:\n  ordering: some", `2: ordering: "some" is not one of none, owner, all-devices`},
		{"devices:\n- memory: 80G", `2: memory: "80G" is not a size`},
		{"devices:\n- memory: 1,5 GB", `2: memory: "1,5 GB" is not a size`},
		{"local_memory: 0", `1: local_memory: "0" is out of range`},
		{"devices:\n- local_memory: 17 MiB", `2: local_memory: "17 MiB" is over the limit of 16 MiB`},
		{"devices:\n- memory: 0", `2: memory: "0" is out of range`},
		{"devices:\n- memory: 1e99 TB", `2: memory: "1e99 TB" is out of range`},
		{"devices:\n- name: \"a\\nb\"", `2: name: "a\nb" holds a control character`},
		{"devices:\n- {}\n- uuid: " + New(1).Devices[0].UUID.String(), "3: uuid: device 0 has it too"},
		{"devices:\n- capabilities: [usm-hints]", "2: capabilities: usm-hints is impossible"},
		{"devices:\n- {capabilities: ipc, without: ipc}", "2: capabilities: ipc is impossible"},
		{"links:\n- {to: 1}", "2: a link needs both from and to"},
		{"links:\n- {from: 1, to: 4}", "2: device 4 is out of range: the devices are 0 to 3"},
		{"links:\n- {from: 1, to: 1}", "2: device 1 cannot have a link to itself"},
		{link + "fault: slow}", `3: fault: "slow" is not one of none, corrupt, drop, hang, error`},
		{link + "interconnect: NV0}", `3: interconnect: "NV0" is not one of NV1, NV2,`},
		{link + "interconnect: XGMI fast}", `3: interconnect: "fast" is not a bandwidth`},
		{link + "interconnect: pix}\n  - {from: 0, to: 1, interconnect: SYS}", "4: interconnect: SYS contradicts line 3, which says PIX"},
		{"devices:\n- fault: corrupt", "2: fault: a whole device can only hang"},
		{"shared_bandwidth: {peers: 24}", `1: peers: "24" is not a bandwidth with a unit`},
		{link + "mechanism: load}", "3: mechanism limits a fault, and this entry has none"},
		{link + "fault: drop, memory: []}", "3: memory: the list is empty"},
		{link + "bandwidth: 25}", `3: bandwidth: "25" is not a bandwidth with a unit`},
		{link + "bandwidth: 25 Gbps}", `3: bandwidth: "25 Gbps" is not a bandwidth with a unit`},
		{link + "access: no, atomics: yes}", "3: the link from 0 to 1 cannot have atomics without access"},
		{link + "access: no}\n  - {from: 0, to: 1, access: yes}", "4: access: true contradicts line 3"},
		{link + "bandwidth: 1GB}\n  - {from: 0, to: 1, bandwidth: 2GB}", "4: bandwidth: 2 GB/s contradicts line 3"},
		{link + "fault: drop, memory: plain}\n  - {from: 0, to: 1, fault: hang, mechanism: load}", "4: fault: hang contradicts line 3, which says drop"},

		{edit(report, `"schema": 1`, `"schema": 2`), "2: schema 2 is not supported"},
		{edit(report, "node7", strings.Repeat("x", 16<<20)), "1: the file is larger than the limit of 16 MiB"},
		{edit(report, `"index": 5`, `"index": 2`), "8: each device needs an index of its own"},
		{edit(report, `"to": 2`, `"to": 1`), "11: device 1 is out of range"},
		{edit(report, `"to": 2`, `"to": 0`), "11: device 0 cannot have a link to itself"},
		{edit(report, `"to": 2`, `"to": 5`), "13: the link from 0 to 5 is also on line 11"},
		{edit(report, `"access": true,`, ""), "11: a link of a report needs from, to and access"},
		{edit(report, "9.5", "-1"), "11: gb_per_s: -1 is out of range"},
		{edit(report, "timeout", "late"), `12: verdict: "late" is not one of`},
		{edit(report, `"links"`, `"other"`), "1: the report has no link from 0 to 2"},
		{`{"schema": 1}`, "1: devices: a machine has 1 to 256 devices, not 0"},

		{matrix[strings.Index(matrix, "\n")+1:], "1: the matrix lacks its first line"},
		{matrix[:strings.LastIndex(matrix, "GPU3")], "1: the matrix has a column for GPU3, but no row"},
		{edit(matrix, "\nGPU1", "\nGPU2"), "3: the row of GPU1 should come here"},
		{edit(matrix, "NV12\tPXB", "NV12\nPXB"), "2: GPU0 has 2 entries for 4 GPUs"},
		{edit(matrix, "NV12", "OK"), `2: GPU0 has "OK" for GPU1`},
		{edit(matrix, " X ", "PIX"), `2: GPU0 has "PIX" for itself`},
		{matrix + edit(matrix, "NV12", "NV6"), "17: GPU0 contradicts line 2: paste one machine only"},
		{edit(matrix, "GPU3\tNIC0", "NIC0"), "5: GPU3 comes after the last row"},
	} {
		_, err := Parse("f", []byte(c.text))
		NewWithT(t).Expect(err).To(MatchError(HavePrefix("f:" + c.want)))
	}
}

func TestPresets(t *testing.T) {
	g := NewWithT(t)
	want := map[string]string{
		"single":  "#",
		"switch8": strings.TrimSpace(strings.Repeat("######## ", 8)),
		"islands": "#+.. +#.. ..#+ ..+#",
		"no-peer": "#. .#",
	}
	g.Expect(Presets()).To(HaveLen(len(want)))
	for _, name := range Presets() {
		m, err := Load(strings.ToUpper(name))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(picture(m)).To(Equal(want[name]))
	}
	g.Expect(Load("switch9")).Error().To(MatchError(ContainSubstring("presets: single, switch8")))
	g.Expect(Load("testdata")).Error().To(MatchError(ContainSubstring("testdata")))
}

func FuzzParse(f *testing.F) {
	for _, name := range fixtures {
		f.Add([]byte(fixture(f, name)))
	}
	f.Add([]byte("links: [&a {from: 0, to: 1}, {<<: [*a], to: 2}]"))
	f.Add([]byte(strings.Join(amdTopo, "")))
	f.Add([]byte(threePaths + p2p("r", "OK", "CNS", "NS")))
	f.Fuzz(checkParse)
}

var located = regexp.MustCompile(`^f:[1-9]\d*: .`)

// checkParse expects a sound machine, or an error with its line.
func checkParse(t *testing.T, data []byte) {
	g := NewWithT(t)
	m, err := Parse("f", data)
	if err != nil {
		g.Expect(located.MatchString(err.Error())).To(BeTrue(), "the error for %q has no line: %v", data, err)
		return
	}
	g.Expect(sound(m.View())).To(Succeed(), "%+v", data)
}

func sound(m *Topology) error {
	for i, d := range m.Devices {
		if d.Name == "" || d.Memory < 1 || m.twin(i) >= 0 {
			return fmt.Errorf("device %d is %+v", i, d)
		}
	}
	for pair, l := range m.Links {
		if err := m.Edit(pair, func(*Link) {}); err != nil || l.Bandwidth < 0 {
			return fmt.Errorf("the link %v is %+v: %w", pair, l, err)
		}
	}
	return CheckCount(len(m.Devices))
}

func TestTheFileInTheManualIsValid(t *testing.T) {
	_, text, _ := strings.Cut(fixture(t, "../../../../../docs/simulator.md"), "```yaml\n")
	text, _, _ = strings.Cut(text, "```")
	NewWithT(t).Expect(parse(t, text).Links).To(HaveLen(3))
}
