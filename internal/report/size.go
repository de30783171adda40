package report

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
)

// MinCopySize is the smallest timed copy, which is one word each way.
const MinCopySize = 16

// CheckCopySize returns an error unless size can be that of a run's timed copies.
func CheckCopySize(size int) error {
	if size < MinCopySize || int64(size) > 4<<30 {
		return fmt.Errorf("the size of a copy must be from %d bytes to 4 GiB", MinCopySize)
	}
	return nil
}

// ambiguousSize matches what the library would guess at: it makes 15 GB of "1,5 GB",
// and powers of 1000 of "256M", which other tools read as powers of 1024.
var ambiguousSize = regexp.MustCompile(`(?i),|[kmgtpe]\s*$`)

// ParseSize reads a number of bytes such as 4096, 80GB or "1.5 GiB".
func ParseSize(text string) (int, error) {
	n, err := humanize.ParseBytes(strings.TrimSpace(text))
	if err != nil || n > math.MaxInt || ambiguousSize.MatchString(text) {
		return 0, fmt.Errorf("%q is not a size such as 64MiB, 1.5 GB or a number of bytes", text)
	}
	return int(n), nil
}

// FormatSize writes a number of bytes in binary units.
func FormatSize(bytes int) string {
	return strings.Replace(humanize.IBytes(uint64(bytes)), ".0 ", " ", 1)
}
