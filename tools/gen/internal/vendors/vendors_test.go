package vendors

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// sample is a valid driver file. Its roles are also those of a twin named "other".
const sample = `driver: acme
header: acme.h
since: 1.0
status: Status
types:
  - {abi: int32, names: [Status]}
  - {abi: uintptr, names: [Stream]}
functions:
  - {role: Count, name: acCount, params: [int *count], out: [count]}
  - {role: Count, name: acCount_v2, since: 2.1, params: [int *count], out: [count]}
  - {role: Elapsed, name: acElapsed, capability: EventTiming, params: [float *ms, Stream type], out: [ms]}
  - {role: Open, name: acOpen, params: [void **p, Handle handle, unsigned flags], out: [p]}
  - {local: label, name: acLabel, returns: const char *, params: [char *text, void **values], memory: [text], packed: values}
constants:
  - {role: Host, name: AC_HOST, value: 0, until: 2.0}
  - {role: Host, name: AC_HOST, value: 0x80000000, since: 2.0}
  - {local: late, name: AC_LATE, value: 7, since: 3.0, probed: true}
codes:
  - {name: AC_BAD, value: 1, result: InvalidValue}
structs:
  - {role: RawHandle, name: Handle, size: 64, fields: [{field: 'char bytes[64]', offset: 0}]}
  - local: node
    name: Node
    size: 32
    fields:
      - {field: int grid.x, offset: 4}
      - {field: void *func, offset: 16, as: Code}
`

// loadSample loads the sample, with one edit, beside its unedited twin.
func loadSample(t *testing.T, from, to string) ([]*Driver, error) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(sample).To(ContainSubstring(from))
	dir := t.TempDir()
	g.Expect(os.Mkdir(filepath.Join(dir, "drivers"), 0o700)).To(Succeed())
	for name, text := range map[string]string{
		"acme.yml":  strings.Replace(sample, from, to, 1),
		"other.yml": strings.Replace(sample, "driver: acme", "driver: other", 1),
	} {
		g.Expect(os.WriteFile(filepath.Join(dir, "drivers", name), []byte(text), 0o600)).To(Succeed())
	}
	return Load(dir, projectAPI(t))
}

func render(t *testing.T, from, to string) map[string]string {
	t.Helper()
	g := NewWithT(t)
	drivers, err := loadSample(t, from, to)
	g.Expect(err).NotTo(HaveOccurred())
	files, err := Files(drivers, "example.com/m")
	g.Expect(err).NotTo(HaveOccurred())
	texts := map[string]string{}
	for _, f := range files {
		texts[f.Path] = strings.Join(strings.Fields(string(f.Data)), " ")
	}
	return texts
}

func TestBindings(t *testing.T) {
	g := NewWithT(t)
	files := render(t, "", "")
	for path, wanted := range map[string][]string{
		"adapters/internal/gpu/table_gen.go": {
			"Count(on ffi.Caller) (count int32, status ffi.Status)",
			"Elapsed(on ffi.Caller, typeArg uintptr) (ms float32, status ffi.Status)",
			"ms = math.Float32frombits(uint32(frame.Result(0)))",
			"frame.Args[0], frame.Args[1] = frame.Out(0), uintptr(flags) frame.InsertStruct(1, handle[:])",
		},
		"adapters/acme/driver_gen.go": {
			`Name: "acCount_v2", Versions: gpu.Versions{Since: 2001, Until: 0}}, {Proc: &shared.CountProc, Name: "acCount"}`,
			`Name: "acElapsed", Optional: true, Capability: driver.CapabilityEventTiming}`,
			"label(on ffi.Caller, text unsafe.Pointer, values []byte, offsets []int) (result uintptr)",
			"frame.Hold(text), frame.PointAt(values, offsets)",
			"if (gpu.Versions{Since: 2000, Until: 0}).Contain(version) { shared.Host = -2147483648",
			"table.late = gpu.Absent",
			`{Value: 1, Name: "AC_BAD", Result: driver.ErrInvalidValue}`,
			"type node struct { _ [4]byte GridX int32 _ [8]byte Code uintptr _ [8]byte }",
		},
		"adapters/other/driver_gen.go": {"package other"},
	} {
		for _, want := range wanted {
			g.Expect(files[path]).To(ContainSubstring(want), path)
		}
	}
	g.Expect(files).To(Equal(render(t, "", "")), "two runs differ")
}

func TestAnInOutParameterIsAnArgumentAndAResult(t *testing.T) {
	text := render(t, "params: [char *text, void **values], memory: [text], packed: values", "params: [int *mode], inout: [mode]")["adapters/acme/driver_gen.go"]
	for _, want := range []string{"(on ffi.Caller, mode int32) (modeOut int32,", "frame.InOut(0, uintptr(mode))", "modeOut = int32(frame.Result(0))"} {
		NewWithT(t).Expect(text).To(ContainSubstring(want))
	}
}

func TestValuesInAnyLetterCase(t *testing.T) {
	for from, to := range map[string]string{
		"EventTiming": "eventtiming", "InvalidValue": "INVALIDVALUE", "abi: int32": "abi: Int32",
		"driver: acme": "driver: ACME", "status: Status": "status: STATUS", "probed: true": "probed: TRUE",
		"role: Elapsed": "role: elapsed", "role: Host": "role: HOST", "role: RawHandle": "role: rawhandle",
		"out: [count]": "out: [Count]", "memory: [text]": "memory: [TEXT]", "packed: values": "packed: Values",
	} {
		NewWithT(t).Expect(render(t, from, to)).To(Equal(render(t, "", "")), "%q changes the output", to)
	}
}

func TestSpecWithoutDrivers(t *testing.T) {
	g := NewWithT(t)
	drivers, err := Load(t.TempDir(), projectAPI(t))
	g.Expect(err).NotTo(HaveOccurred())
	files, err := Files(drivers, "example.com/m")
	g.Expect(files).To(BeEmpty())
	g.Expect(err).NotTo(HaveOccurred())
}

func TestMistakes(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct{ from, to, want string }{
		{"header: acme.h\n", "", `acme.yml:1: the key "header" is missing`},
		{"driver: acme", "driver: other", `duplicate driver "other"`},
		{"driver: acme", "driver: ../up", `acme.yml:1: "../up" cannot name an adapter's package`},
		{"since: 1.0", "since: 1", `acme.yml:3: since: "1" is not a version`},
		{"status: Status", "status: Stream", `acme.yml:4: the status type "Stream" must be listed`},
		{"abi: uintptr", "abi: long", `acme.yml:7: unknown abi "long"`},
		{"names: [Stream]", "names: [Stream, int]", `acme.yml:7: duplicate type "int"`},
		{"name: acCount,", "symbol: acCount,", `acme.yml:9: unknown key "symbol"`},
		{"role: Count, name: acCount,", "name: acCount,", "acme.yml:9: acCount needs either role or local"},
		{"[int *count], out: [count]", "[int *count], out: [total]", `acme.yml:9: acCount has no parameter "total"`},
		{"[int *count], out", "[int count], out", `acme.yml:9: parameter "count" is not a pointer`},
		{"[int *count]", "[count]", `acme.yml:9: an entry of params: "count" is not a C type and a name`},
		{"name: acCount,", "name: acCount, until: 2.0,", "Count has no entry for version 2.0"},
		{"acCount_v2, since: 2.1", "acCount_v2", "duplicate Count: its versions overlap"},
		{"since: 2.1, params: [int", "since: 2.1, params: [size_t", "Count has the ABI shape (out int32) status in acCount, but (out uintptr) status"},
		{"EventTiming", "Teleport", `acme.yml:11: unknown capability "Teleport"`},
		{"Stream type", "Queue type", `acme.yml:11: unknown type "Queue"`},
		{"Stream type", "float type", `acme.yml:11: parameter "type" is a float`},
		{"out: [ms]", "inout: [ms]", `acme.yml:11: parameter "ms" is a float`},
		{"Stream type", "Stream ms", `acme.yml:11: duplicate parameter "ms"`},
		{"Stream type", "Stream a.b", `acme.yml:11: "a.b" cannot name a parameter`},
		{"Stream type", "int type", "Elapsed has the ABI shape"},
		{"role: Open", "role: Close", "role Close is missing from other"},
		{"unsigned flags", "Handle second", "acme.yml:12: acOpen can take one struct by value"},
		{"size: 64, fields: [{field: 'char bytes[64]'", "size: 16, fields: [{field: 'char bytes[16]'", "acme.yml:12: Handle is passed by value"},
		{"local: label", "local: Label", `acme.yml:13: "Label": a role is an exported Go name`},
		{"packed: values", "packed: text", `acme.yml:13: parameter "text" is packed`},
		{"returns: const char *", "returns: float", "acme.yml:13: acLabel cannot return a float"},
		{"value: 0, until: 2.0", "value: 0, until: 2.1", "acme.yml:15: duplicate Host: its versions overlap"},
		{"value: 0, until: 2.0", "value: 0, until: 1.0", "acme.yml:15: the range of AC_HOST is empty"},
		{"0x80000000", "0x100000000", "acme.yml:16: AC_HOST needs a value that fits 32 bits"},
		{", probed: true", "", "acme.yml:17: late has no entry for version 1.0"},
		{"result: InvalidValue", "result: Oops", `acme.yml:19: unknown result "Oops"`},
		{"codes:\n", "codes:\n  - {name: AC_WORSE, value: 1, result: Unknown}\n", "acme.yml:20: duplicate code AC_BAD (1)"},
		{"size: 32", "size: 20", "acme.yml:24: size 20 must be at least 24"},
		{"offset: 16", "offset: 0", `acme.yml:27: field "func" overlaps`},
		{"offset: 16", "offset: 12", `acme.yml:27: field "func" is not aligned to 8 bytes`},
		{"as: Code", "as: GridX", `acme.yml:27: duplicate field "GridX"`},
	} {
		_, err := loadSample(t, c.from, c.to)
		g.Expect(err).To(MatchError(ContainSubstring(c.want)), "%q for %q", c.to, c.from)
	}
}
