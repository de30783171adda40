package vendors

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"binding": bind,
	"layout":  func(s *Struct) []member { return s.layout },
	"int32":   func(v int) int32 { return int32(v) },
	"span":    span,
	"join":    strings.Join,
}).ParseFS(templateFiles, "templates/*"))

// table is the declarations of one package: the shared ones, or a vendor's own.
type table struct {
	FunctionsType, ConstantsType string

	Functions []*Function
	Constants []*Constant
	Structs   []*Struct
}

// Files renders the shared table and each vendor's half.
func Files(drivers []*Driver, module string) ([]gofile.File, error) {
	if len(drivers) == 0 {
		return nil, nil
	}
	imports := []string{"math", "unsafe", module + "/adapters/internal/ffi", module + "/adapters/internal/gpu", module + "/ur/driver"}
	shared := table{"Functions", "Constants", roles(drivers, functionsOf), roles(drivers, constantsOf), roles(drivers, structsOf)}
	file, err := gofile.Render("adapters/internal/gpu/table_gen.go", templates, "table.tmpl", shared, imports...)
	if err != nil {
		return nil, err
	}
	files := []gofile.File{file}
	local := func(e *Entry) string { return e.Local }
	for _, d := range drivers {
		data := struct {
			*Driver
			Own     table
			Symbols []*Function
			Gaps    []*Constant
		}{
			d,
			table{"functions", "constants", distinct(d.Functions, local), distinct(d.Constants, local), distinct(d.Structs, local)},
			slices.Concat(byGoName(d.Functions)...),
			gaps(drivers, d),
		}
		if file, err = gofile.Render("adapters/"+d.Name+"/driver_gen.go", templates, "vendor.tmpl", data, imports...); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// gaps returns the constants that a driver lacks in some version or in all.
func gaps(drivers []*Driver, d *Driver) []*Constant {
	all := distinct(slices.Concat(d.Constants, roles(drivers, constantsOf)), (*Entry).GoName)
	return slices.DeleteFunc(all, func(c *Constant) bool {
		return !c.Optional || slices.Contains(d.Constants, c) && span(c.Entry) == ""
	})
}

// span returns the Go expression for an entry's versions, or nothing if it has all.
func span(e Entry) string {
	if e.Since == 0 && e.Until == 0 {
		return ""
	}
	return fmt.Sprintf("gpu.Versions{Since: %d, Until: %d}", e.Since, e.Until)
}

// binding is the pieces of the Go method for one function.
type binding struct {
	Params, Results string
	Args            []string // the words that C gets
	Struct          string   // the index and the bytes of a struct that is passed by value
	Reads           []string
	Raw             bool // the C result is a value, not a status
}

// bind writes the Go method of a function, in which each output parameter of C's becomes a result.
func bind(f *Function) binding {
	b := binding{Raw: f.signature.Returns != ""}
	params := []string{"on ffi.Caller"}
	var results []string
	for i, p := range f.signature.Params {
		if p.Out {
			conversion := p.Type + "(%s)"
			if p.Type == "float32" {
				conversion = "math.Float32frombits(uint32(%s))"
			}
			result, slot := p.Name, fmt.Sprintf("frame.Out(%d)", i)
			if p.In {
				params = append(params, p.Name+" "+p.Type)
				result, slot = p.Name+"Out", fmt.Sprintf("frame.InOut(%d, uintptr(%s))", i, p.Name)
			}
			results, b.Args = append(results, result+" "+p.Type), append(b.Args, slot)
			b.Reads = append(b.Reads, result+" = "+fmt.Sprintf(conversion, fmt.Sprintf("frame.Result(%d)", i)))
			continue
		}
		params = append(params, p.Name+" "+p.Type)
		switch {
		case p.ByValue:
			b.Struct = fmt.Sprintf("%d, %s[:]", i, p.Name)
		case p.Packed:
			params, b.Args = append(params, "offsets []int"), append(b.Args, "frame.PointAt("+p.Name+", offsets)")
		case p.Memory:
			b.Args = append(b.Args, "frame.Hold("+p.Name+")")
		case p.Type == "uintptr":
			b.Args = append(b.Args, p.Name)
		default:
			b.Args = append(b.Args, "uintptr("+p.Name+")")
		}
	}
	if abi := f.signature.Returns; b.Raw {
		results, b.Reads = append(results, "result "+abi), append(b.Reads, "result = "+abi+"(frame.Returned())")
	} else {
		results = append(results, "status ffi.Status")
	}
	b.Params, b.Results = strings.Join(params, ", "), strings.Join(results, ", ")
	return b
}
