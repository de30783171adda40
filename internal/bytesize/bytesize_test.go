package bytesize

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]int{
		"4096": 4096, "4Ki": 4096, "80MB": 80e6, " 80 mib ": 80 << 20, "1.5GiB": 3 << 29,
		"": 0, "1,5GB": 0, "256M": 0, "1 g ": 0, "-1": 0, "MiB": 0, "4 pages": 0, "9EiB": 0,
	} {
		if got, err := Parse(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q is read as %d, %v", text, got, err)
		}
	}
}
