package sysfs

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
)

// FuzzRead puts anything into one file or link of a server. What is read must still make a report.
func FuzzRead(f *testing.F) {
	base := mixedServer()
	for _, node := range []string{"1", "2"} {
		base[kfdNodes+"/"+node+"/properties"] = &fstest.MapFile{Data: []byte("simd_count 4\nlocation_id " + node + "000\n")}
		base[kfdNodes+"/"+node+"/io_links/0/properties"] = &fstest.MapFile{Data: []byte("type 11\nnode_to 1\nmax_bandwidth 5\n")}
	}
	names := slices.Sorted(maps.Keys(base))
	for i, text := range []string{"", "NaN GT/s", "-1\n", "../../../devices/0000:01:00.0", "simd_count 1\nlocation_id -1"} {
		f.Add(uint(31*i), []byte(text))
	}
	f.Fuzz(func(t *testing.T, which uint, data []byte) {
		sys, name := fstest.MapFS(maps.Clone(base)), names[which%uint(len(names))]
		if mode := base[name].Mode; mode.IsRegular() {
			sys[name] = &fstest.MapFile{Data: data}
		} else { // MapFS follows a link to itself for ever, where the kernel gives up
			sys[name] = &fstest.MapFile{Mode: mode, Data: append([]byte("../../../devices/"), bytes.ReplaceAll(data, []byte(".."), nil)...)}
		}
		a, b := GPU{Facts: Read(sys, "0000:03:00.0")}, GPU{Index: 1, Facts: Read(sys, "0000:0a:00.0")}
		NewWithT(t).Expect(ErrOf(json.Marshal([]any{a, b, XGMI(sys), Route(a.Facts, b.Facts), HostSuspects(a), HostSuspects(b), PeerSuspects(a, b)}))).To(Succeed(), "%+v, %v", data, name)
	})
}
