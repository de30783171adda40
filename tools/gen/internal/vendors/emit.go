package vendors

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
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
	Params, Results, Args, Reads string
	Method                       string // of ffi.Frame
	Raw                          bool   // the C result is a value, not a status
}

func bind(f *Function) binding {
	params, args := []string{"on ffi.Caller"}, []string{"on", "&table." + f.GoName() + "Proc"}
	method := "Call"
	if i := f.signature.byValue(); i >= 0 {
		method, args = "CallWithStruct", append(args, strconv.Itoa(i), f.signature.Params[i].Name+"[:]")
	}
	var results, reads []string
	for i, p := range f.signature.Params {
		switch {
		case p.Out:
			conversion := p.Type + "(%s)"
			if p.Type == "float32" {
				conversion = "math.Float32frombits(uint32(%s))"
			}
			results, args = append(results, p.Name+" "+p.Type), append(args, fmt.Sprintf("frame.Out(%d)", i))
			reads = append(reads, p.Name+" = "+fmt.Sprintf(conversion, fmt.Sprintf("frame.Result(%d)", i)))
			continue
		case p.ByValue:
		case p.Memory:
			args = append(args, "frame.Hold("+p.Name+")")
		case p.Type == "uintptr":
			args = append(args, p.Name)
		default:
			args = append(args, "uintptr("+p.Name+")")
		}
		params = append(params, p.Name+" "+p.Type)
	}
	if abi := f.signature.Returns; abi != "" {
		results, reads = append(results, "result "+abi), append(reads, "result = "+abi+"(frame.Returned())")
	} else {
		results = append(results, "status ffi.Status")
	}
	join := strings.Join
	return binding{join(params, ", "), join(results, ", "), join(args, ", "), join(append(reads, "frame.Release()"), "\n"), method, f.signature.Returns != ""}
}
