package api

import "math"

// A number is a built-in type for arithmetic, which has the same name in Go.
type number struct {
	// least and most bound the operand of the rule "min".
	least, most int
	float       bool
}

var numbers = map[string]number{
	"int":    {least: math.MinInt, most: math.MaxInt},
	"int8":   {least: math.MinInt8, most: math.MaxInt8},
	"int16":  {least: math.MinInt16, most: math.MaxInt16},
	"int32":  {least: math.MinInt32, most: math.MaxInt32},
	"int64":  {least: math.MinInt, most: math.MaxInt},
	"uint":   {most: math.MaxInt},
	"uint8":  {most: math.MaxUint8},
	"uint16": {most: math.MaxUint16},
	"uint32": {most: math.MaxUint32},
	"uint64": {most: math.MaxInt},
	// Beyond these a float cannot tell a whole number from the next.
	"float32": {least: -1 << 24, most: 1 << 24, float: true},
	"float64": {least: -1 << 53, most: 1 << 53, float: true},
}

// IsNumber reports whether t is one integer or floating-point number.
func (t Type) IsNumber() bool {
	_, ok := numbers[t.Name]
	return ok && t.Is(t.Name)
}

// IsFloat reports whether t is one floating-point number.
func (t Type) IsFloat() bool { return t.IsNumber() && numbers[t.Name].float }
