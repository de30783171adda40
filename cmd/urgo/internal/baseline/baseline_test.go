package baseline

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur/driver"
)

const sample = `{"schema": 1, "simulated": false, "size_bytes": 67108864,
 "devices": [
  {"index": 0, "name": "a // b /* c # d", "uuid": "0a000000-0000-0000-0000-000000000000"},
  {"index": 1, "name": "b", "uuid": "0b000000-0000-0000-0000-000000000000"}],
 "links": [
  {"from": 0, "to": 1, "route": "direct", "verdict": "ok", "gb_per_s": 100},
  {"from": 1, "to": 0, "route": "staged", "verdict": "ok", "gb_per_s": 10.5}],
 "host_links": [
  {"from": "host", "to": 0, "route": "direct", "verdict": "ok", "gb_per_s": 25},
  {"from": 0, "to": "host", "route": "direct", "verdict": "timeout"}]}
`

var a, b = driver.UUID{0xa}, driver.UUID{0xb}

const direct, staged, host = driver.RouteDirect, driver.RouteStaged, report.Host

func sampleRead(t *testing.T) *Baseline {
	t.Helper()
	base, err := parse("b.json", []byte(sample))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return base
}

func edit(oldAndNew ...string) string { return strings.NewReplacer(oldAndNew...).Replace(sample) }

func inUTF16(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

var spellings = map[string]string{
	"as written":      sample,
	"byte-order mark": "\ufeff" + sample,
	"UTF-16":          inUTF16(edit("\n", "\r\n")),
	"CRLF":            edit("\n", "\r\n"),
	"tabs":            edit("\n ", "\n\t"),
	"one line":        edit("\n", "", ": ", ":", ", ", ","),
	"hash comments":   "# the node's /* best day\n" + edit(",\n", ", # \"checked\n"),
	"slash comments":  "/* rack 4,\n slot 2 */ // it's new\n" + edit(",\n", ", // see http://wiki\n"),
	"escaped emoji":   edit(`"name": "b"`, `"name": "\ud83d\ude00"`),
	"trailing commas": edit("}]", ",},]"),
	"quoted numbers":  regexp.MustCompile(`: ([\d.]+)`).ReplaceAllString(sample, `: "$1"`),
	"decimal points":  edit(`"to": 1`, `"to": 1.0`, ": 100", ": 1.0e2"),
	"letter case":     edit(`"ok"`, `"OK"`, "direct", "Direct", `"host"`, `"HOST"`, "0a00", "0A00", "false", "FALSE"),
	"size with unit":  edit("67108864", `"64 MiB"`),
	"nvidia-smi UUID": edit(`"0b`, `"GPU-0b`),
	"repeated link":   edit(`"links": [`, `"links": [{"from": 0, "to": 1, "route": "direct", "gb_per_s": 100},`),
}

func TestSpellingDoesNotMatter(t *testing.T) {
	g := NewWithT(t)
	hung := report.Link{Path: report.Path{To: host}, Route: direct, Finding: report.Finding{Verdict: report.Timeout}}
	want := run([]driver.UUID{a, b}, ok(0, 1, direct, 100), ok(1, 0, staged, 10.5), ok(host, 0, direct, 25), hung)
	want.Size, want.Devices[0].Name, want.Baseline = 64<<20, "a // b /* c # d", &report.Comparison{}
	for name, text := range spellings {
		got, err := parse("b.json", []byte(text))
		g.Expect(err).NotTo(HaveOccurred(), name)
		got.Report.Devices[1].Name = ""
		g.Expect(got.Report).To(Equal(want), name)
	}
}

func aliasExplosion() string {
	text := "k0: &k0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		text += fmt.Sprintf("k%d: &k%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*k%d, ", i), 8))
	}
	return text
}

var mistakes = []struct{ text, want string }{
	{"", "1: the file is empty"},
	{"// nothing\n", "1: the file is empty"},
	{"devices: 4\n", "1: this is not a report of 'urgo p2p --json'"},
	{`{"schema": 1, "devices": []}`, "1: this is not a report of 'urgo p2p --json'"},
	{"{\"schema\": 1,\n\"error\": \"no GPU\"}", "2: this is the report of a run that could not start: \"no GPU\""},
	{edit(`"schema": 1`, `"schema": 2, "new": 1`), "1: schema 2 is not supported"},
	{edit(`"gb_per_s": 25`, `"gb_per_sec": 25`), `9: unknown key "gb_per_sec"`},
	{"/* one\ntwo */\n" + edit(`"to": 1`, `"to": 7`), "8: to: device 7 is out of range"},
	{edit(`"from": 1`, `"from": 2`), "7: from: device 2 is out of range"},
	{edit(`"from": 1`, `"from": -1`), `7: from: "-1" is neither`},
	{edit(`"from": 1, `, ``), "7: a link needs both from and to"},
	{edit(`"to": 1`, `"to": 0`), "6: the link 0 -> 0 leads to itself"},
	{edit(`"from": 1, "to": 0`, `"from": 0, "to": 1`), "7: the link 0 -> 1 contradicts the one on line 6"},
	{edit(`"to": 1`, `"to": 1, "to": 1`), `6: duplicate key "to"`},
	{edit(`"index": 1`, `"index": 0`), "4: index: the device on line 3 has index 0 too"},
	{edit(`"index": 1`, `"index": 1024`), "4: index: 1024 is past the limit"},
	{edit(`"0b`, `"00`), "4: a device needs an index, and a uuid or a pci_address"},
	{edit("10.5", `"10,5"`), `7: gb_per_s: "10,5" is not a number`},
	{edit("10.5", "-3"), "7: the link 1 -> 0 did not fail, so it needs a positive gb_per_s"},
	{edit(`"timeout"`, `"timeout", "gb_per_s": 1`), "10: the link 0 -> host has gb_per_s, but its verdict is timeout"},
	{edit(`"timeout"`, `"slow"`), `10: verdict: "slow" is not one of`},
	{edit("staged", "around"), `7: route: "around" is not one of`},
	{edit("67108864", `"80GB"`), "1: size_bytes: the size of a copy must be"},
	{sample[:len(sample)/2], "6: invalid YAML"},
	{aliasExplosion(), "aliases or nesting expand past the limit"},
}

func TestAMistakeHasItsLineAndCause(t *testing.T) {
	g := NewWithT(t)
	tooLarge := struct{ text, want string }{sample + strings.Repeat(" ", maxSize), "1: the file is larger than the limit of 16 MiB"}
	for _, m := range append(slices.Clip(mistakes), tooLarge) {
		_, err := parse("b.json", []byte(m.text))
		g.Expect(err).To(HaveOccurred())
		g.Expect(err.Error()).To(HavePrefix("b.json:"))
		g.Expect(err).To(MatchError(ContainSubstring(m.want)))
	}
}

// keys lists the names that a struct's tags give.
func keys[T any](tag string) []string {
	names := map[string]bool{}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, _, _ := strings.Cut(f.Tag.Get(tag), ","); name != "" && name != "-" {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func TestEveryKeyOfAReportIsKnown(t *testing.T) {
	for _, pair := range [][2][]string{
		{keys[report.P2P]("json"), keys[file]("yaml")},
		{keys[report.Device]("json"), keys[deviceEntry]("yaml")},
		{keys[report.Link]("json"), keys[linkEntry]("yaml")},
	} {
		NewWithT(t).Expect(pair[0]).To(HaveExactElements(pair[1]), "a report has %v, but the reader knows %v", pair[0], pair[1])
	}
}

// Operators keep their baselines across releases. Never rewrite this file; add another.
func TestAStoredReportStillLoads(t *testing.T) {
	g := NewWithT(t)
	const path = "testdata/schema1.json"
	base, err := Load(path)
	g.Expect(err).NotTo(HaveOccurred())
	data, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	var r report.P2P
	g.Expect(json.Unmarshal(data, &r)).To(Succeed())
	r.Links[0].GBPerS /= 2
	got := base.Match(r.Machine).Compare(&r, 20)
	g.Expect(base.Report.Size).To(Equal(1 << 20))
	g.Expect(got.Compared).To(Equal(11))
	g.Expect(got.Changes).To(HaveLen(1))
	g.Expect(got.Changes[0].Detail).To(Equal("50% slower, from 2.00 to 1.00 GB/s"))
}

func run(devices []driver.UUID, links ...report.Link) *report.P2P {
	r := &report.P2P{}
	for i, id := range devices {
		r.Devices = append(r.Devices, report.Device{Index: i, UUID: id})
	}
	for _, l := range links {
		r.Add(l)
	}
	return r
}

func ok(from, to report.Endpoint, route driver.Route, gbPerS float64) report.Link {
	return report.Link{Path: report.Path{From: from, To: to}, Route: route, GBPerS: gbPerS, Finding: report.Finding{Verdict: report.OK}}
}

func TestCompare(t *testing.T) {
	hung := report.Link{Path: report.Path{To: 1}, Route: staged, Finding: report.Finding{Verdict: report.Timeout}}
	ab := []driver.UUID{a, b}
	for name, test := range map[string]struct {
		run  *report.P2P
		want string
	}{
		"within the tolerance": {run(ab, ok(0, 1, direct, 80), ok(1, 0, staged, 50)), ""},
		"past it":              {run(ab, ok(0, 1, direct, 79), ok(1, 0, staged, 10)), "0 -> 1 slower;"},
		"a host link":          {run(ab, ok(host, 0, direct, 12), ok(0, host, direct, 1), ok(host, 1, direct, 1)), "host -> 0 slower;"},
		"other routes":         {run(ab, ok(0, 1, staged, 100), ok(1, 0, direct, 100)), "0 -> 1 route;1 -> 0 route;"},
		"another order":        {run([]driver.UUID{b, a}, ok(0, 1, staged, 10), ok(1, 0, direct, 50)), "1 -> 0 slower;"},
		"a failed link":        {run(ab, hung), ""},
		"no UUID":              {run([]driver.UUID{{}, a}, ok(0, 1, staged, 1)), ""},
	} {
		got := ""
		for _, change := range sampleRead(t).Match(test.run.Machine).Compare(test.run, 20).Changes {
			got += fmt.Sprintf("%s %s;", change.Name(), change.Kind)
		}
		NewWithT(t).Expect(got).To(Equal(test.want), name)
	}
}

// A link whose device did not start is reported as staged, which nobody ever saw.
func TestALinkThatGaveAnErrorIsNoReference(t *testing.T) {
	g := NewWithT(t)
	base, err := parse("b.json", []byte(edit(`"ok", "gb_per_s": 10.5`, `"error"`)))
	g.Expect(err).NotTo(HaveOccurred())
	r := run([]driver.UUID{a, b}, ok(1, 0, direct, 100))
	got := base.Match(r.Machine).Compare(r, 20)
	g.Expect(got.Compared).To(BeZero())
	g.Expect(got.Changes).To(BeEmpty())
}

func FuzzParse(f *testing.F) {
	for _, text := range spellings {
		f.Add([]byte(text))
	}
	for _, m := range mistakes {
		f.Add([]byte(m.text))
	}
	located := regexp.MustCompile(`^b\.json:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		base, err := parse("b.json", data)
		if err != nil {
			g.Expect(located.MatchString(err.Error())).To(BeTrue(), "no file, line or cause: %v", err)
			return
		}
		c := base.Match(base.Report.Machine).Compare(base.Report, 0)
		g.Expect(c.Changes).To(BeEmpty(), "a baseline differs from itself: %+v", c)
	})
}
