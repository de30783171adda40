package topology

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// byteSize is a number of bytes, written as 1024, 80GB or "1.5 GiB".
type byteSize int

var (
	sizeSyntax = regexp.MustCompile(`^(\d{1,30}(?:\.\d{1,30})?)\s*([a-z]*)$`)
	sizeUnits  = map[string]int64{
		"": 1, "b": 1,
		"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

// UnmarshalText reads a size, and rounds it down to whole bytes.
func (s *byteSize) UnmarshalText(text []byte) error {
	parts := sizeSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(string(text))))
	if parts == nil || sizeUnits[parts[2]] == 0 {
		return fmt.Errorf("%q is not a size such as 80GB, 80 GiB or a number of bytes", text)
	}
	size, _ := new(big.Rat).SetString(parts[1])
	size.Mul(size, big.NewRat(sizeUnits[parts[2]], 1))
	bytes := new(big.Int).Quo(size.Num(), size.Denom())
	if bytes.Sign() == 0 || !bytes.IsInt64() {
		return fmt.Errorf("%q is out of range: a size is at least 1 byte and under 8 EiB", text)
	}
	*s = byteSize(bytes.Int64())
	return nil
}
