package driver

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// UUID identifies a device in every process. It is zero if the device has none.
type UUID [16]byte

// String returns the usual 8-4-4-4-12 form.
func (u UUID) String() string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}

// MarshalText returns the same as String.
func (u UUID) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalText reads 32 hexadecimal digits, with or without dashes.
func (u *UUID) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(strings.ReplaceAll(string(text), "-", ""))
	if err != nil || len(raw) != len(u) {
		return fmt.Errorf("%q is not a UUID", text)
	}
	*u = UUID(raw)
	return nil
}
