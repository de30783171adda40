package vendors

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// A release holds the numbers that a C compiler found in the headers of one HIP
// release, under keys such as "offset hipUUID.bytes".
type release struct {
	version Version
	numbers map[string]int
}

func hipReleases(t *testing.T) []release {
	t.Helper()
	g := NewWithT(t)
	file, err := os.Open("testdata/hip-abi.tsv")
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	g.Expect(err).NotTo(HaveOccurred())
	var releases []release
	for i, tag := range rows[0][2:] {
		r := release{numbers: map[string]int{"offset dim3.x": 0, "offset dim3.y": 4, "offset dim3.z": 8}}
		g.Expect(r.version.UnmarshalText([]byte(tag[:strings.LastIndex(tag, ".")]))).To(Succeed())
		for _, row := range rows[1:] {
			if number, err := strconv.Atoi(row[2+i]); err == nil { // "-" means absent
				r.numbers[row[0]+" "+row[1]] = number
			}
		}
		releases = append(releases, r)
	}
	return releases
}

// untabulated lists what the table does not have: the macros that cast a number, and three enums.
var untabulated = []string{
	"hipCpuDeviceId", "hipStreamLegacy", "hipStreamPerThread",
	"HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL", "HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR",
	"hipStreamCaptureStatusNone", "hipStreamCaptureModeRelaxed",
}

// memberTypes gives the types of the members that are structs themselves.
var memberTypes = map[string]string{"location": "hipMemLocation", "gridDim": "dim3", "blockDim": "dim3"}

// disagreements compares a driver with the release, and counts the numbers that it compared.
func (r release) disagreements(d *Driver) (found []string, compared int) {
	compare := func(want int, keys ...string) {
		compared++
		sum := 0
		for _, key := range keys {
			number, ok := r.numbers[key]
			if !ok {
				found = append(found, "no "+key)
				return
			}
			sum += number
		}
		if sum != want {
			found = append(found, fmt.Sprintf("%s is %d, not %d", keys[0], sum, want))
		}
	}
	for _, c := range d.Constants {
		if c.covers(r.version) && !c.Probed && !slices.Contains(untabulated, c.Name) {
			compare(c.Value, "value "+c.Name)
		}
	}
	for _, c := range d.Codes {
		if c.Since <= r.version {
			compare(c.Value, "value "+c.Name)
		}
	}
	for _, s := range d.Structs {
		if !s.covers(r.version) {
			continue
		}
		compare(s.Size, "size "+s.Name)
		for _, f := range s.Fields {
			if outer, inner, _ := strings.Cut(f.Decl.Name, "."); memberTypes[outer] != "" {
				compare(f.Offset, "offset "+s.Name+"."+outer, "offset "+memberTypes[outer]+"."+inner)
			} else {
				compare(f.Offset, "offset "+s.Name+"."+f.Decl.Name)
			}
		}
	}
	return found, compared
}

// This needs no vendor package, so it runs with or without the interop tag.
func TestInteropHIPReleases(t *testing.T) {
	hip := projectDriver(t, "hip")
	for _, r := range hipReleases(t) {
		found, compared := r.disagreements(hip)
		for _, disagreement := range found {
			t.Errorf("HIP %v: %s", r.version, disagreement)
		}
		t.Logf("HIP %v: %d numbers", r.version, compared)
	}
}

func TestReleaseCheckFindsMistakes(t *testing.T) {
	for want, spoil := range map[string]func(*Driver){
		"value hipMemoryTypeHost is 1, not 0":       func(d *Driver) { named(d.Constants, "hipMemoryTypeHost", 5002).Until = 6001 },
		"size hipKernelNodeParams is 64, not 56":    func(d *Driver) { named(d.Structs, "hipKernelNodeParams", 6000).Size = 56 },
		"offset hipMemAllocationProp.type is 16":    func(d *Driver) { named(d.Structs, "hipMemAllocationProp", 6000).Since = 0 },
		"no value hipDeviceAttributeHostRegisterSu": func(d *Driver) { named(d.Constants, "hipDeviceAttributeHostRegisterSupported", 6000).Since = 5007 },
	} {
		hip := projectDriver(t, "hip")
		spoil(hip)
		var all []string
		for _, r := range hipReleases(t) {
			found, _ := r.disagreements(hip)
			all = append(all, found...)
		}
		NewWithT(t).Expect(strings.Join(all, "\n")).To(ContainSubstring(want))
	}
}
