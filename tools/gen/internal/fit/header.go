package main

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/abi"
)

// readHeader takes the types from the C compiler, which alone knows their layouts. It takes the
// rest from the text, since only that has the names of parameters and what the comments promise.
func (w workshop) readHeader(path string) (*abi.Header, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	h := &abi.Header{
		Functions: functions(string(text)), Answers: answers(string(text)),
		Records: map[string]abi.Record{}, Enums: map[string]map[string]int{}, Callbacks: map[string][]string{}, Sizes: map[string]int{},
	}
	if len(h.Functions) == 0 {
		return nil, errors.New("it declares no function in the way that Unified Runtime does")
	}
	object, err := w.compile("types.o", "", "-c", "-g", "-fno-eliminate-unused-debug-types", "-include", "stdbool.h", "-include", path)
	if err != nil {
		return nil, err
	}
	return h, readTypes(object, h)
}

var (
	prototype = regexp.MustCompile(`UR_APIEXPORT\s+ur_result_t\s+UR_APICALL\s+(\w+)\(((?:\s*//.*\n|[^;])*)\);`)
	parameter = regexp.MustCompile(`((?:\s*//.*\n)*)\s*([^,]+)(?:,|$)`)
	// A query's comment begins with the type of its answer: "[::ur_bool_t]", or "[char[]]" for an array.
	query = regexp.MustCompile(`(?m)^\s*/// \[(?:::)?([^][]+)(?:\[\d*\])?\].*\n(?:\s*///.*\n)*\s*(UR_\w+) =`)
)

func functions(text string) map[string][]abi.Declared {
	all := map[string][]abi.Declared{}
	for _, function := range prototype.FindAllStringSubmatch(text, -1) {
		var params []abi.Declared
		for _, p := range parameter.FindAllStringSubmatch(function[2], -1) {
			params = append(params, abi.Declared{C: strings.Join(strings.Fields(p[2]), " "), Optional: strings.Contains(p[1], "[optional]")})
		}
		all[function[1]] = params
	}
	return all
}

func answers(text string) map[string]string {
	all := map[string]string{}
	for _, q := range query.FindAllStringSubmatch(text, -1) {
		all[q[2]] = strings.TrimSpace(q[1])
	}
	return all
}

func readTypes(object string, h *abi.Header) error {
	file, err := elf.Open(object)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		return err
	}
	for entries := data.Reader(); ; {
		entry, err := entries.Next()
		if entry == nil {
			return err
		}
		if entry.Tag == dwarf.TagTypedef || entry.Tag == dwarf.TagBaseType {
			t, err := data.Type(entry.Offset)
			if err != nil {
				return err
			}
			addType(h, t)
		}
	}
}

func addType(h *abi.Header, t dwarf.Type) {
	name := t.Common().Name
	h.Sizes[name] = int(t.Size())
	named, ok := t.(*dwarf.TypedefType)
	if !ok {
		return
	}
	switch meaning := named.Type.(type) {
	case *dwarf.EnumType:
		h.Enums[name] = map[string]int{}
		for _, v := range meaning.Val {
			if !strings.HasSuffix(v.Name, "_FORCE_UINT32") { // which only sets the width
				h.Enums[name][v.Name] = int(v.Val)
			}
		}
	case *dwarf.StructType:
		record := abi.Record{Union: meaning.Kind == "union"}
		for _, field := range meaning.Field {
			record.Fields = append(record.Fields, abi.Declared{C: spell(field.Type) + field.Name, Offset: int(field.ByteOffset)})
		}
		h.Records[name] = record
	case *dwarf.PtrType:
		if function, ok := meaning.Type.(*dwarf.FuncType); ok {
			h.Callbacks[name] = []string{}
			for _, param := range function.ParamType {
				h.Callbacks[name] = append(h.Callbacks[name], spell(param))
			}
		}
	}
}

// spell writes a type so that a name can follow it.
func spell(t dwarf.Type) string {
	switch t := t.(type) {
	case *dwarf.QualType:
		return spell(t.Type)
	case *dwarf.PtrType:
		return spell(t.Type) + "*"
	case *dwarf.BoolType:
		return "bool "
	}
	return t.String() + " "
}
