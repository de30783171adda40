package driver

import (
	"fmt"
	"slices"
	"strings"
)

type enumerator[T ~int32] struct {
	value T
	text  string
}

const noFlags = "none"

func enumValid[T ~int32](all []enumerator[T], v T) bool {
	return slices.ContainsFunc(all, func(e enumerator[T]) bool { return e.value == v })
}

func enumValues[T ~int32](all []enumerator[T]) []T {
	values := make([]T, len(all))
	for i, e := range all {
		values[i] = e.value
	}
	return values
}

func enumText[T ~int32](all []enumerator[T], v T) string {
	for _, e := range all {
		if e.value == v {
			return e.text
		}
	}
	return fmt.Sprint(int32(v))
}

func parseEnum[T ~int32](all []enumerator[T], text []byte, v *T) error {
	known := make([]string, len(all))
	for i, e := range all {
		if strings.EqualFold(e.text, strings.TrimSpace(string(text))) {
			*v = e.value
			return nil
		}
		known[i] = e.text
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(known, ", "))
}

func flagsText[T ~int32](all []enumerator[T], v T) string {
	if v == 0 {
		return noFlags
	}
	var parts []string
	for _, e := range all {
		if v&e.value != 0 {
			parts, v = append(parts, e.text), v&^e.value
		}
	}
	if v != 0 {
		parts = append(parts, fmt.Sprintf("%#x", uint32(v)))
	}
	return strings.Join(parts, "|")
}

func parseFlags[T ~int32](all []enumerator[T], text []byte, v *T) error {
	all = append([]enumerator[T]{{0, noFlags}}, all...)
	var set T
	for part := range strings.SplitSeq(string(text), "|") {
		var flag T
		if err := parseEnum(all, []byte(part), &flag); err != nil {
			return err
		}
		set |= flag
	}
	*v = set
	return nil
}
