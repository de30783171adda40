package cformat

import (
	"math"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// list serves Go values. A string's address is 1.
type list struct {
	values []any
	text   string
}

func (l *list) Next(size int) uint64 {
	value := l.values[0]
	l.values = l.values[1:]
	switch v := value.(type) {
	case float64:
		return math.Float64bits(v)
	case string:
		l.text = v
		return 1
	default:
		return uint64(v.(int)) & (1<<(8*size) - 1)
	}
}

func (l *list) String(_ uint64, most int) string { return l.text[:min(most, len(l.text))] }

// The sample "printing" of package proof holds the common conversions to a real driver.
func TestCorners(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		format, want string
		values       []any
	}{
		{"%lld %hhd %hu", "-9223372036854775808 -1 65535", []any{math.MinInt64, 255, -1}},
		{"[%.0d] [%#x] [%#o] [%08.3d]", "[] [0] [0] [     005]", []any{0, 0, 0, 5}},
		{"[%*d] [%.*f] [%-05d]", "[7  ] [0.500000] [1    ]", []any{-3, 7, -1, 0.5, 1}},
		{"%g %g %.0g %g %#.3g", "0 0.0001 2e+01 1e+100 100.", []any{0.0, 1e-4, 25.0, 1e100, 100.0}},
		{"[%06F] [%+e] [%A]", "[   INF] [+nan] [0X1.FP+4]", []any{math.Inf(1), math.NaN(), 31.0}},
		{"%s %p %3.1s", "(null) (nil)   a", []any{0, 0, "abc"}},
	} {
		got, err := Format(c.format, &list{values: c.values})
		g.Expect(got).To(Equal(c.want), c.format)
		g.Expect(err).NotTo(HaveOccurred(), c.format)
	}
}

func TestRefusals(t *testing.T) {
	g := NewWithT(t)
	for format, want := range map[string]string{
		"%n":                           "does not know",
		"100%":                         "does not know",
		"%99999999999999999999d":       "over the limit",
		strings.Repeat("%65536d", 300): "over the limit",
	} {
		values := make([]any, 300)
		for i := range values {
			values[i] = i
		}
		_, err := Format(format, &list{values: values})
		g.Expect(err).To(HaveOccurred(), format)
		g.Expect(err).To(MatchError(ContainSubstring(want)), format)
	}
}
