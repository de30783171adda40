package vendors

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

// These are the limits of an ffi.Frame.
const (
	maxParams = 16
	// A struct passed by value must be too large for registers, and beside few enough
	// parameters that it is alone on the stack.
	minValueSize, maxValueSize, maxParamsWithValue = 24, 64, 6
)

// An ABI is named by the Go type that carries it. Signedness makes no difference.
var abiSizes = map[string]int{"uint8": 1, "uint16": 2, "int32": 4, "float32": 4, "uintptr": 8}

var builtins = map[string]string{
	"char": "uint8", "unsigned char": "uint8", "unsigned short": "uint16",
	"int": "int32", "unsigned": "int32", "unsigned int": "int32", "float": "float32",
	"size_t": "uintptr", "unsigned long long": "uintptr",
}

// signature is a function as Go sees it.
type signature struct {
	Params  []param
	Returns string // an ABI, or empty for the driver's status
}

// byValue returns the index of the struct that is passed by value, or -1.
func (s signature) byValue() int {
	return slices.IndexFunc(s.Params, func(p param) bool { return p.ByValue })
}

type param struct {
	Name, Type                   string
	Out, Memory, Packed, ByValue bool
	In                           bool // of an Out parameter: C also reads it
}

// member is a field of a Go struct, or padding.
type member struct{ Name, Type string }

// shape is what must be equal for two entries to share one Go declaration.
func (f *Function) shape() string {
	params := make([]string, len(f.signature.Params))
	for i, p := range f.signature.Params {
		params[i] = p.Type
		if p.Out {
			params[i] = "out " + p.Type
		}
		if p.In {
			params[i] = "in" + params[i]
		}
	}
	return fmt.Sprintf("(%s) %s", strings.Join(params, ", "), cmp.Or(f.signature.Returns, "status"))
}

func (s *Struct) shape() string { return fmt.Sprint(s.layout) }
func (*Constant) shape() string { return "" }

// resolver works out the Go side of one driver's declarations.
type resolver struct {
	*yamlfile.Problems
	driver *Driver
	abis   map[string]string
}

// abi returns how a C type is passed.
func (r *resolver) abi(pos yamlfile.Pos, cType string) string {
	name := strings.TrimPrefix(strings.TrimRight(cType, " *"), "const ")
	abi, scalar := r.abis[name]
	switch {
	case !scalar && r.structNamed(name) == nil && name != "void":
		r.Add(pos, "unknown type %q; list it under types or structs", name)
	case strings.HasSuffix(cType, "*"):
	case !scalar:
		r.Add(pos, "%s is not a scalar, so it can only be reached through a pointer", name)
	default:
		return abi
	}
	return "uintptr"
}

func (r *resolver) structNamed(name string) *Struct {
	if i := slices.IndexFunc(r.driver.Structs, func(s *Struct) bool { return s.Name == name }); i >= 0 {
		return r.driver.Structs[i]
	}
	return nil
}

// function works out the Go signature, and refuses what the trampoline cannot pass.
func (r *resolver) function(f *Function) {
	f.Returns = cmp.Or(f.Returns, r.driver.Status)
	if f.Returns != r.driver.Status {
		f.signature.Returns = r.abi(f.At("returns"), f.Returns)
		if f.signature.Returns == "float32" {
			r.Add(f.At("returns"), "%s cannot return a float", f.Name)
		}
	}
	if len(f.Params) > maxParams {
		r.Add(f.At("params"), "%s has more than %d parameters", f.Name, maxParams)
	}
	r.findParams(f)
	for _, d := range f.Params {
		if d.Name == "" {
			r.Add(f.At("params"), "a parameter of %s is empty", f.Name)
			continue
		}
		p := r.param(f, d)
		if slices.ContainsFunc(f.signature.Params, func(q param) bool { return q.Name == p.Name }) {
			r.Add(f.At("params"), "duplicate parameter %q", d.Name)
		}
		if p.ByValue && (len(f.Params) > maxParamsWithValue || f.signature.byValue() >= 0) {
			r.Add(f.At("params"), "%s can take one struct by value, among at most %d parameters", f.Name, maxParamsWithValue)
		}
		f.signature.Params = append(f.signature.Params, p)
	}
}

// findParams checks the references to parameters, and gives them the declared spelling.
func (r *resolver) findParams(f *Function) {
	var declared []string
	for _, d := range f.Params {
		declared = append(declared, d.Name)
	}
	find := func(key string, name *string) {
		*name = spelling(*name, declared)
		if !slices.Contains(declared, *name) {
			r.Add(f.At(key), "%s has no parameter %q", f.Name, *name)
		}
	}
	for i := range f.Out {
		find("out", &f.Out[i])
	}
	for i := range f.InOut {
		find("inout", &f.InOut[i])
	}
	for i := range f.Memory {
		find("memory", &f.Memory[i])
	}
	if f.Packed != "" {
		find("packed", &f.Packed)
	}
}

// param decides how one C parameter appears in Go, by the lists of the function that name it.
func (r *resolver) param(f *Function, d *Decl) param {
	pos := f.At("params")
	p := param{Name: paramName(d.Name), In: slices.Contains(f.InOut, d.Name), Memory: slices.Contains(f.Memory, d.Name)}
	p.Out = p.In || slices.Contains(f.Out, d.Name)
	if s := r.structNamed(d.Type); s != nil {
		if s.Size < minValueSize || s.Size > maxValueSize || s.Size%8 != 0 {
			r.Add(pos, "%s is passed by value, so its size must be a multiple of 8 from %d to %d", s.Name, minValueSize, maxValueSize)
		}
		p.Type, p.ByValue = fmt.Sprintf("[%d]byte", s.Size), true
	} else {
		p.Type = r.abi(pos, d.Type)
	}
	target, isPointer := strings.CutSuffix(d.Type, "*")
	switch {
	case strings.Contains(d.Name, "."):
		r.Add(pos, "%q cannot name a parameter", d.Name)
	case d.Length > 0:
		r.Add(pos, "write the array parameter %q as a pointer", d.Name)
	case d.Name == f.Packed && (p.Out || p.Memory || !strings.HasSuffix(d.Type, "**")):
		r.Add(pos, "parameter %q is packed, so it must be a list of pointers and nothing else", d.Name)
	case d.Name == f.Packed:
		p.Type, p.Packed = "[]byte", true
	case p.Out && p.Memory:
		r.Add(pos, "parameter %q is under both out and memory", d.Name)
	case (p.Out || p.Memory) && !isPointer:
		r.Add(pos, "parameter %q is not a pointer", d.Name)
	case p.Out:
		p.Type = r.abi(pos, strings.TrimSpace(target))
		if p.In && p.Type == "float32" {
			r.Add(pos, "parameter %q is a float, which cannot be passed in", d.Name)
		}
	case p.Memory:
		p.Type = "unsafe.Pointer"
	case p.Type == "float32":
		r.Add(pos, "parameter %q is a float, which cannot be passed by value", d.Name)
	}
	return p
}

// paramName avoids the names that Go and the generated code use.
func paramName(cName string) string {
	name := gofile.Unexported(cName)
	taken := []string{"table", "on", "frame", "status", "result", "args", "offsets", "ffi", "math", "unsafe"}
	if token.IsKeyword(name) || types.Universe.Lookup(name) != nil || slices.Contains(taken, name) {
		return name + "Arg"
	}
	return name
}

// fieldName turns "gridDim.x" into "GridDimX".
func fieldName(cName string) (name string) {
	for part := range strings.SplitSeq(cName, ".") {
		name += strings.ToUpper(part[:1]) + part[1:]
	}
	return name
}

// layout makes the Go struct, with padding in place of the fields that the spec leaves out.
func (r *resolver) layout(s *Struct) {
	end, align := 0, 1
	pad := func(to int) {
		if to > end {
			s.layout = append(s.layout, member{"_", fmt.Sprintf("[%d]byte", to-end)})
		}
	}
	for _, f := range s.Fields {
		if f.Decl.Name == "" || !f.Has("offset") {
			r.Add(f.Pos, "a field needs both field and offset")
			continue
		}
		m := member{cmp.Or(f.As, fieldName(f.Decl.Name)), r.abi(f.Pos, f.Decl.Type)}
		size := abiSizes[m.Type]
		switch {
		case !token.IsIdentifier(m.Name) || !token.IsExported(m.Name):
			r.Add(f.Pos, "%q is not an exported Go name; give one under as", m.Name)
		case slices.ContainsFunc(s.layout, func(other member) bool { return other.Name == m.Name }):
			r.Add(f.Pos, "duplicate field %q", m.Name)
		case f.Offset < end:
			r.Add(f.Pos, "field %q overlaps what comes before it, which ends at %d", f.Decl.Name, end)
		case f.Offset%size != 0:
			r.Add(f.Pos, "field %q is not aligned to %d bytes", f.Decl.Name, size)
		}
		if f.Decl.Length > 0 {
			m.Type = fmt.Sprintf("[%d]%s", f.Decl.Length, m.Type)
		}
		pad(f.Offset)
		s.layout = append(s.layout, m)
		end, align = f.Offset+size*max(f.Decl.Length, 1), max(align, size)
	}
	if s.Size < max(end, 1) || s.Size%align != 0 {
		r.Add(s.At("size"), "size %d must be at least %d and a multiple of %d", s.Size, max(end, 1), align)
	}
	pad(s.Size)
}
