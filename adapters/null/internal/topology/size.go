package topology

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

var (
	sizeSyntax = regexp.MustCompile(`^\+?(\d{1,30}(?:\.\d{1,30})?(?:e\+?\d{1,2})?)\s*([a-z]*)$`)
	sizeUnits  = map[string]int64{
		"": 1, "b": 1, "bytes": 1,
		"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	}
	perSecond = regexp.MustCompile(`(?i)^(.*b)\s*/\s*s(?:ec)?$`)
)

// byteSize is a number of bytes, written as 1024, 80GB or "1.5 GiB".
type byteSize int

// UnmarshalText reads a size, and rounds it down to whole bytes.
func (s *byteSize) UnmarshalText(text []byte) error {
	n, err := parseBytes(string(text), string(text), "a size such as 80GB, 80 GiB or a number of bytes")
	*s = byteSize(n)
	return err
}

// byteRate is bytes a second, written as "25 GB/s" or as a size with a unit.
type byteRate int

// UnmarshalText refuses a bare number, which could as well be bytes as the GB of a report.
func (r *byteRate) UnmarshalText(text []byte) error {
	const expected = "a bandwidth with a unit, such as 25 GB/s or 500 MiB/s"
	size := perSecond.ReplaceAllString(string(text), "$1")
	if !strings.HasSuffix(strings.ToLower(size), "b") {
		return fmt.Errorf("%q is not %s", text, expected)
	}
	n, err := parseBytes(size, string(text), expected)
	*r = byteRate(n)
	return err
}

func (r byteRate) String() string { return fmt.Sprintf("%g GB/s", float64(r)/1e9) }

func parseBytes(size, written, expected string) (int, error) {
	parts := sizeSyntax.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(size, "_", "")))
	if parts == nil || sizeUnits[parts[2]] == 0 {
		return 0, fmt.Errorf("%q is not %s", written, expected)
	}
	exact, _ := new(big.Rat).SetString(parts[1])
	exact.Mul(exact, big.NewRat(sizeUnits[parts[2]], 1))
	bytes := new(big.Int).Quo(exact.Num(), exact.Denom())
	if bytes.Sign() == 0 || !bytes.IsInt64() {
		return 0, fmt.Errorf("%q is out of range: it must be at least 1 byte and under 8 EiB", written)
	}
	return int(bytes.Int64()), nil
}
