// Package cformat formats text as C's printf does on a 64-bit Linux host.
package cformat

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// MaxField bounds a width or a precision, and MaxText the result.
const (
	MaxField = 1 << 16
	MaxText  = 1 << 24
)

// Args supplies the arguments.
type Args interface {
	// Next returns the next argument, of 4 or 8 bytes.
	Next(size int) uint64
	// String returns the C string at addr, cut to at most so many bytes.
	String(addr uint64, most int) string
}

var grammar = regexp.MustCompile(`^%([-+ #0]*)(\*|\d*)(\.(?:\*|\d*))?(hh?|ll?|[jzt]|)([diouxXcspeEfFgGaA%])`)

// A conversion is one % and what follows it.
type conversion struct {
	flags     string
	width     int
	precision int // negative if there is none
	length    string
	verb      byte
}

// Format returns the text, or an error for a conversion that it does not know.
func Format(format string, args Args) (string, error) {
	var text strings.Builder
	for text.Len() <= MaxText {
		at := strings.IndexByte(format, '%')
		if at < 0 {
			return text.String() + format, nil
		}
		parts := grammar.FindStringSubmatch(format[at:])
		if parts == nil {
			return "", fmt.Errorf("printf does not know the conversion at %.12q", format[at:])
		}
		c := conversion{flags: parts[1], width: field(parts[2], args), precision: -1, length: parts[4], verb: parts[5][0]}
		if parts[3] != "" {
			c.precision = field(parts[3][1:], args)
		}
		if c.width < 0 {
			c.flags, c.width = c.flags+"-", -c.width
		}
		if max(c.width, c.precision) > MaxField {
			return "", fmt.Errorf("printf's %q has a field over the limit of %d", parts[0], MaxField)
		}
		text.WriteString(format[:at] + c.apply(args))
		format = format[at+len(parts[0]):]
	}
	return "", fmt.Errorf("printf's text is over the limit of %d bytes", MaxText)
}

func field(text string, args Args) int {
	if text == "*" {
		return int(int32(args.Next(4)))
	}
	n, _ := strconv.Atoi(text) // 0 if it is empty, and the largest int if it is too long
	return n
}

func (c conversion) has(flag string) bool { return strings.Contains(c.flags, flag) }

func (c conversion) apply(args Args) string {
	switch c.verb {
	case '%':
		return "%"
	case 'c':
		return c.pad("", string([]byte{byte(args.Next(4))}), false)
	case 's':
		addr := args.Next(8)
		if addr == 0 {
			return c.pad("", "(null)", false)
		}
		if c.precision < 0 {
			c.precision = math.MaxInt
		}
		return c.pad("", args.String(addr, c.precision), false)
	case 'p':
		if addr := args.Next(8); addr != 0 {
			return c.pad("0x", strconv.FormatUint(addr, 16), true)
		}
		return c.pad("", "(nil)", false)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		return c.integer(args)
	default:
		return c.float(math.Float64frombits(args.Next(8)))
	}
}

// pad fills the width, with zeros after the prefix if they are asked for and allowed.
func (c conversion) pad(prefix, body string, zeros bool) string {
	if c.verb < 'a' {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	switch missing := max(c.width-len(prefix)-len(body), 0); {
	case c.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case zeros && c.has("0"):
		return prefix + strings.Repeat("0", missing) + body
	default:
		return strings.Repeat(" ", missing) + prefix + body
	}
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	default:
		return ""
	}
}

func (c conversion) integer(args Args) string {
	unused := map[string]int{"hh": 56, "h": 48, "": 32}[c.length] // bits
	value := args.Next(8-4*min(unused, 1)) << unused
	magnitude, base, prefix := value>>unused, 10, ""
	switch c.verb {
	case 'd', 'i':
		n := int64(value) >> unused
		magnitude, prefix = uint64(max(n, -n)), c.sign(n < 0)
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if c.has("#") && value != 0 {
			prefix = "0x"
		}
	}
	digits := strings.TrimLeft(strconv.FormatUint(magnitude, base), "0")
	least := c.precision
	if least < 0 {
		least = 1
	}
	if base == 8 && c.has("#") {
		least = max(least, len(digits)+1)
	}
	return c.pad(prefix, strings.Repeat("0", max(least-len(digits), 0))+digits, c.precision < 0)
}

func (c conversion) float(x float64) string {
	sign, verb, precision := c.sign(math.Signbit(x)), c.verb|0x20, c.precision
	x = math.Abs(x)
	switch {
	case math.IsNaN(x):
		return c.pad(sign, "nan", false)
	case math.IsInf(x, 0):
		return c.pad(sign, "inf", false)
	case verb == 'a':
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', precision, 64)[2:], "p")
		power, _ := strconv.Atoi(exponent)
		return c.pad(sign+"0x", fmt.Sprintf("%sp%+d", c.point(digits), power), true)
	case precision < 0:
		precision = 6
	}
	trims := verb == 'g' && !c.has("#")
	if verb == 'g' {
		verb, precision = 'e', max(precision, 1)-1
		_, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', precision, 64), "e")
		if power, _ := strconv.Atoi(exponent); power >= -4 && power <= precision {
			verb, precision = 'f', precision-power
		}
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(x, verb, precision, 64), "e")
	if trims && precision > 0 {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	digits = c.point(digits)
	if scientific {
		digits += "e" + exponent
	}
	return c.pad(sign, digits, true)
}

// point adds the decimal point that the flag # insists on.
func (c conversion) point(digits string) string {
	if c.has("#") && !strings.Contains(digits, ".") {
		return digits + "."
	}
	return digits
}
