package yamlfile

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

func setScalar(v reflect.Value, text string) error {
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(strings.TrimSpace(text)))
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		b, err := ParseBool(text)
		v.SetBool(b)
		return err
	case v.CanInt():
		n, err := ParseInt(text)
		if err != nil || v.OverflowInt(int64(n)) {
			return notWhole(text)
		}
		v.SetInt(int64(n))
	case v.CanFloat():
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Errorf("%q is not a number", text)
		}
		v.SetFloat(x)
	default:
		return fmt.Errorf("cannot decode into %s", v.Type())
	}
	return nil
}

// ParseBool reads the usual words for true and false, in any letter case.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

// zeroFraction leaves out three zeros, which may be the thousands of "1.000".
var zeroFraction = regexp.MustCompile(`\.0{1,2}$`)

// ParseInt reads a decimal or 0x-prefixed integer, also one written as 4.0 or 1_000.
// A leading zero does not mean octal.
func ParseInt(text string) (int, error) {
	digits, base := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", ""), 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	} else if strings.Contains(digits, ".") {
		digits = zeroFraction.ReplaceAllString(digits, "")
	}
	n, err := strconv.ParseInt(digits, base, 0)
	if err != nil {
		return 0, notWhole(text)
	}
	return int(n), nil
}

func notWhole(text string) error { return fmt.Errorf("%q is not a whole number in range", text) }
