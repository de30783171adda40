package topology

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// picture draws a row for each device, in which # is a full link, + one without atomics, and . none.
func picture(m *Topology) string {
	rows := make([]string, len(m.Devices))
	for from := range rows {
		for to := range rows {
			switch l := m.Links[Pair{from, to}]; {
			case l.NoAccess:
				rows[from] += "."
			case l.NoAtomics:
				rows[from] += "+"
			default:
				rows[from] += "#"
			}
		}
	}
	return strings.Join(rows, " ")
}

// grid returns a table of three GPUs, given its diagonal and the entries between 0 and 1, 0 and 2, and 1 and 2.
func grid(self, a, b, c string) string {
	return fmt.Sprintf(" \tGPU0\tGPU1\tGPU2\t\n GPU0\t%[1]s\t%[2]s\t%[3]s\t\n GPU1\t%[2]s\t%[1]s\t%[4]s\t\n GPU2\t%[3]s\t%[4]s\t%[1]s\t\n\n", self, a, b, c)
}

func p2p(capability, a, b, c string) string {
	table := grid("X", a, b, c) + "Legend:\n\n  X    = Self\n  OK   = Status Ok\n"
	if capability == "" {
		return table
	}
	return "root@node7:~# nvidia-smi topo -p2p " + capability + "\n" + table
}

func rocm(title, self, a, b, c string) string {
	return "========== " + title + " between two GPUs ==========\n" + grid(self, a, b, c)
}

func amd(title, self, a, b, c string) string {
	return title + " TABLE:\n" + strings.NewReplacer("GPU0", "0000:1b:00.0", "GPU1", "0000:3d:00.0", "GPU2", "0001:c4:00.0").Replace(grid(self, a, b, c))
}

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

var (
	threePaths = grid("X", "NV4", "PHB", "SYS")
	rocmTopo   = []string{rocm("Weight", "0", "15", "72", "N/A"), rocm("Hops", "0", "1", "3", "N/A"), rocm("Link Type", "0", "XGMI", "PCIE", "XXXX")}
	amdTopo    = []string{
		amd("ACCESS", "ENABLED", "ENABLED", "ENABLED", "DISABLED"), amd("WEIGHT", "0", "32", "64", "64"), amd("LINK TYPE", "SELF", "XGMI", "PCIE", "PCIE"),
		amd("NUMA BW", "N/A", "50000-200000", "N/A", "N/A"), amd("ATOMICS", "SELF", "N/A", "64,32", "64,32"), amd("DMA", "SELF", "T", "F", "F"),
	}
)

var pastes = []struct {
	tables     []string
	want, note string
}{
	{[]string{threePaths}, "##+ ##. +.#", guessedOnNVIDIA},
	{[]string{"$ nvidia-smi topo -m" + threePaths}, "##+ ##. +.#", guessedOnNVIDIA},
	{[]string{"| | GPU0 | GPU1 |\n|---|:-:|---|\n| **GPU0** | X | `NV2` |\n|GPU1|**NV2**|X|\n"}, "## ##", guessedOnNVIDIA},
	{[]string{"\ufffd[4mGPU0 GPU1 CPU Affinity^[[0m\nGPU0 X SOC 0-7\nGPU1 SOC X 8-15\n"}, "#. .#", guessedOnNVIDIA},
	{[]string{threePaths, threePaths, "GPU0 and GPU2 are slow.\nGPU0 40 C\n0000:01:00.0 VGA controller\n"}, "##+ ##. +.#", guessedOnNVIDIA},
	{[]string{"GPU0 GPU1\nGPU0 X OK\nGPU1 DR X\n"}, "#+ .#", ""},

	{[]string{p2p("", "GNS", "TNS", "U")}, "#.. .#. ..#", ""},
	{[]string{threePaths, p2p("", "OK", "CNS", "OK")}, "##. ##+ .+#", ""},
	{[]string{threePaths, p2p("", "OK", "OK", "CNS"), p2p("", "OK", "NS", "NS")}, "##+ ##. +.#", ""},
	{[]string{threePaths, p2p("", "OK", "NS", "NS")}, "##. ##. ..#", unstatedCapability},
	{[]string{p2p("", "CNS", "CNS", "CNS"), p2p("", "OK", "OK", "OK")}, "#++ +#+ ++#", unstatedCapability},
	{[]string{threePaths, p2p("r", "NS", "OK", "OK")}, "#.+ .#+ ++#", ""},
	{[]string{p2p("r", "OK", "OK", "CNS"), p2p("w", "OK", "CNS", "OK"), p2p("p", "OK", "OK", "OK")}, "#+. +#. ..#", ""},
	{[]string{threePaths, p2p("r", "OK", "OK", "OK"), p2p("n", "OK", "NS", "NS")}, "##+ ##+ ++#", ""},
	{[]string{threePaths, p2p("rw", "OK", "OK", "OK"), p2p("a", "NS", "OK", "NS")}, "#+# +#+ #+#", ""},
	{[]string{threePaths, p2p("n", "NS", "NS", "NS")}, "#.+ .#. +.#", guessedOnNVIDIA},
	{[]string{threePaths, p2p("a", "NS", "NS", "NS")}, "#++ +#. +.#", guessedOnNVIDIA},
	{[]string{threePaths, p2p("p", "NS", "CNS", "OK")}, "##. ##+ .+#", guessedOnNVIDIA},
	{[]string{p2p("n", "OK", "NS", "NS"), p2p("p", "NS", "OK", "CNS")}, "##+ ##. +.#", ""},
	{[]string{"$ nvidia-smi topo -m; nvidia-smi topo -p2p a && nvidia-smi topo -p2p r\n" + threePaths + p2p("", "NS", "NS", "OK") + p2p("", "OK", "NS", "OK")}, "#+. +## .##", ""},
	{[]string{"$ for c in r n a; do nvidia-smi topo -p2p $c; done\n" + p2p("", "OK", "OK", "NS") + p2p("", "OK", "NS", "NS")}, "##+ ##. +.#", ""},
	{[]string{"Did you try -p2p a?\n" + p2p("r", "OK", "OK", "NS")}, "#++ +#. +.#", ""},

	{rocmTopo, "##+ ##. +.#", guessedOnAMD},
	{append([]string{rocm("Link accessibility", "True", "True", "False", "True")}, rocmTopo...), "##. ##+ .+#", ""},
	{[]string{rocm("Link accessibility", "True", "True", "False", "None")}, "#+. +#. ..#", ""},
	{amdTopo, "#+# +#. #.#", ""},
	{[]string{"LINK TYPE TABLE:\n 0000:03:00.0\n0000:03:00.0 SELF\n"}, "#", ""},
}

func TestAPasteIsTheSameHoweverItIsDressedAndOrdered(t *testing.T) {
	g := NewWithT(t)
	for _, c := range pastes {
		backward := slices.Clone(c.tables)
		slices.Reverse(backward)
		for _, text := range []string{strings.Join(c.tables, ""), strings.Join(backward, "")} {
			for _, dressed := range []string{
				text, prefixed("> ", text), prefixed(">>", text), prefixed("    ", text), strings.ReplaceAll(text, "\n", "\r\n"),
				"Here it is:\n```console\n" + text + "```\nThanks!", prefixed("> ", "```\n"+text+"```"), "`" + strings.TrimSpace(text) + "`",
			} {
				m, err := Parse("f", []byte(dressed))
				g.Expect(err).NotTo(HaveOccurred(), dressed)
				g.Expect(picture(m)).To(Equal(c.want), dressed)
				g.Expect(strings.Join(m.Notes, "")).To(Equal(c.note), dressed)
			}
		}
	}
}

func TestAMDsTablesGiveKindsRatesAndAddresses(t *testing.T) {
	g, m := NewWithT(t), parse(t, strings.Join(amdTopo, ""))
	g.Expect([]Link{m.Links[Pair{0, 1}], m.Links[Pair{0, 2}]}).To(HaveExactElements(
		And(HaveField("Interconnect", Interconnect("XGMI 200 GB/s")), HaveField("Speed()", int(200e9))),
		And(HaveField("Interconnect", Interconnect("PCIE")), HaveField("Speed()", int(22e9))),
	))
	g.Expect(m.Devices[2].PCIAddress).To(Equal("0001:c4:00.0"))
}

func TestFilesThatWereReadBeforeKeepTheirMeaning(t *testing.T) {
	g := NewWithT(t)
	for _, other := range []string{prefixed("> ", grid("X", "SYS", "SYS", "SYS")), prefixed("> ", p2p("r", "NS", "NS", "NS")), amdTopo[0]} {
		m := parse(t, threePaths+other)
		g.Expect(picture(m)).To(Equal("##+ ##. +.#"))
		g.Expect(m.Notes).To(ConsistOf(guessedOnNVIDIA, ContainSubstring("is left out")))
	}
	g.Expect(picture(parse(t, strings.Replace(threePaths, "\n", "\nsee GPU1\n", 2)))).To(Equal("##+ ##. +.#"))
	g.Expect(parse(t, prefixed("# ", threePaths)+"\ndevices: 2 # <system version=1>")).To(Equal(New(2)))
	g.Expect(parse(t, "devices:\n- name: GPU0\n- name:\n    GPU0 X").Devices).To(HaveLen(2))
}

func TestABrokenPasteSaysWhereAndWhy(t *testing.T) {
	for text, want := range map[string]string{
		"my GPU0 is hot\nGPU0 85 C":                                "1: no table gives the types",
		"GPU0 GPU1\n":                                              "1: the matrix has a column for GPU0, but no row",
		threePaths + "GPU0 GPU1\nGPU0 X OK\nGPU1 OK X":             "6: this table has other GPUs than the one on line 1",
		threePaths + "GPU0 X OK OK\nGPU1 OK X OK\nGPU2 OK OK X":    "6: the matrix lacks its first line",
		p2p("r", "OK", "OK", "OK") + p2p("r", "OK", "OK", "CNS"):   "14: GPU1 contradicts line 4",
		p2p("r", "OK", "YES", "OK"):                                `3: GPU0 has "YES" for GPU2, which is not one of OK,`,
		grid("X", "ICN2", "ICN2", "ICN2"):                          `2: GPU0 has "ICN2" for GPU1, which is not one of NV#,`,
		rocmTopo[0] + rocmTopo[1]:                                  "2: no table gives the types of the links or their access",
		amdTopo[0][:strings.LastIndex(amdTopo[0], "0001:c4:00.0")]: "2: the matrix has a column for 0001:C4:00.0, but no row",
	} {
		NewWithT(t).Expect(Parse("f", []byte(text))).Error().To(MatchError(HavePrefix("f:" + want)))
	}
}

func TestAFormatThatIsNotReadIsNamedInOneLine(t *testing.T) {
	for text, want := range map[string]string{
		"<system version=\"1\">\n  <cpu numaid=\"0\">\n    <pci busid=\"0000:17:00.0\"/>":  "XML topology of NCCL",
		"> ```xml\n> <system version=\"2\">":                                               "XML topology of NCCL",
		"<?xml version=\"1.0\"?>\n<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n<topology>":   "XML of lstopo",
		"<?xml version=\"1.0\"?>\n<machine>" + strings.Repeat(" ", 1<<20):                  "is XML,",
		"Machine (503GB total)\n  Package L#0\n    PCI 17:00.0 (3D)":                       "text of lstopo",
		"+------+\n| NVIDIA-SMI 550.54    Driver Version: 550.54 |":                        "summary of `nvidia-smi`",
		"GPU 0: Made-up A (UUID: GPU-00)\nGPU 1: Made-up A (UUID: GPU-01)":                 "nvidia-smi -L",
		"Device=0 CAN Access Peer Device=1":                                                "p2pBandwidthLatencyTest",
		`{"system": {"(Topology) Link type between DRM devices 0 and 1": "XGMI"}}`:         "JSON of rocm-smi",
		"[\n  {\n    \"gpu\": 0,\n    \"bdf\": \"0000:1b:00.0\",\n    \"links\": []\n  }]": "JSON of amd-smi",
		"0000:17:00.0 3D controller: Made-up A\n0000:31:00.0 3D controller: Made-up A":     "lspci",
		"\x89PNG\r\n\x1a\n\x00": "an image",
	} {
		NewWithT(t).Expect(Parse("f", []byte(text))).Error().To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("\n")))))
	}
}

// FuzzPaste drops, repeats, swaps and cuts the lines of real forms, which random bytes seldom reach.
func FuzzPaste(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed, "GPU1")
	}
	f.Fuzz(func(t *testing.T, seed uint64, word string) {
		random := rand.New(rand.NewPCG(seed, 0))
		for range 25 {
			lines := strings.Split(strings.Join(slices.Concat(pastes[random.IntN(len(pastes))].tables, pastes[random.IntN(len(pastes))].tables[:random.IntN(2)]), ""), "\n")
			for range random.IntN(4) {
				i, j := random.IntN(len(lines)), random.IntN(len(lines))
				cut := lines[i][:random.IntN(len(lines[i])+1)]
				lines[i] = []string{"", lines[j], cut, cut + " " + word, word + " " + lines[i], "> " + lines[i]}[random.IntN(6)]
			}
			checkParse(t, []byte(strings.Join(lines, "\n")))
		}
	})
}
