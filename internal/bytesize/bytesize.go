// Package bytesize reads sizes as people type them. It refuses what it would have to
// guess at, such as "256M" and "1,5 GB".
package bytesize

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// ErrSyntax is the error for text that is no size at all.
var ErrSyntax = errors.New("not a size such as 80GB, 80 GiB or a number of bytes")

var (
	syntax = regexp.MustCompile(`^\+?(\d{1,30}(?:\.\d{1,30})?(?:e\+?\d{1,2})?)\s*([a-z]*)$`)
	units  = map[string]int64{
		"": 1, "b": 1, "bytes": 1,
		"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	}
)

// Parse reads a positive number of bytes such as 4096, 80GB or "1.5 GiB", rounded down.
func Parse(text string) (int, error) {
	parts := syntax.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(text), "_", "")))
	if parts == nil || units[parts[2]] == 0 {
		return 0, fmt.Errorf("%q is %w", text, ErrSyntax)
	}
	exact, _ := new(big.Rat).SetString(parts[1])
	exact.Mul(exact, big.NewRat(units[parts[2]], 1))
	bytes := new(big.Int).Quo(exact.Num(), exact.Denom())
	if bytes.Sign() == 0 || !bytes.IsInt64() {
		return 0, fmt.Errorf("%q is out of range: it must be at least 1 byte and under 8 EiB", text)
	}
	return int(bytes.Int64()), nil
}
