package bytesize

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestParse(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]int{
		"4096": 4096, "4Ki": 4096, "80MB": 80e6, " 80 mib ": 80 << 20, "1.5GiB": 3 << 29,
		"": 0, "1,5GB": 0, "256M": 0, "1 g ": 0, "-1": 0, "MiB": 0, "4 pages": 0, "9EiB": 0,
	} {
		got, err := Parse(text)
		g.Expect(got).To(Equal(want), "%v, %+v", text, err)
		g.Expect(err != nil).To(Equal(want == 0), "%v, %+v", text, err)
	}
}
