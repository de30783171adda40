package policy

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"
	"testing"

	"github.com/urgo-project/urgo/internal/testing/record"
)

func TestSurface(t *testing.T) {
	var features []string
	for folder, p := range project(t) {
		public := !within(folder, "cmd", "examples", "tools") && !strings.Contains(folder, "internal")
		for _, name := range p.Types.Scope().Names() {
			object := p.Types.Scope().Lookup(name)
			if public && object.Exported() {
				for _, feature := range describe(object) {
					features = append(features, folder+": "+feature)
				}
			}
			if within(folder, "cmd/urgo/internal/report", "cmd/urgo/internal/bench") {
				features = append(features, jsonFields(object)...)
			}
		}
	}
	record.Check(t, "testdata/api.txt", features)
}

func spell(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// spellSignature leaves out the names of parameters, which no caller depends on.
func spellSignature(f *types.Func) string {
	s := f.Signature()
	list := func(tuple *types.Tuple) string {
		var parts []string
		for v := range tuple.Variables() {
			parts = append(parts, spell(v.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	text := f.Name()
	for p := range s.TypeParams().TypeParams() {
		text += "[" + spell(p) + " " + spell(p.Constraint()) + "]"
	}
	text += list(s.Params())
	if s.Variadic() {
		text += "..."
	}
	return text + " " + list(s.Results())
}

// describe lists what a program can depend on in one exported name.
func describe(object types.Object) []string {
	switch o := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", o.Name(), spell(o.Type()), o.Val())}
	case *types.Func:
		return []string{"func " + spellSignature(o)}
	case *types.TypeName:
		if alias, ok := o.Type().(*types.Alias); ok {
			return []string{"type " + o.Name() + " = " + spell(alias.Rhs())}
		}
		return describeType(o.Name(), o.Type())
	}
	return []string{"var " + object.Name() + " " + spell(object.Type())}
}

func describeType(name string, t types.Type) (features []string) {
	switch u := t.Underlying().(type) {
	case *types.Interface:
		// One line, because a new method would break those who implement it.
		var methods []string
		for m := range u.Methods() {
			methods = append(methods, spellSignature(m))
		}
		return []string{"type " + name + " interface { " + strings.Join(methods, "; ") + " }"}
	case *types.Struct:
		features = append(features, "type "+name+" struct")
		for i := range u.NumFields() {
			if f := u.Field(i); f.Exported() {
				features = append(features, strings.TrimSpace("field "+name+"."+f.Name()+" "+spell(f.Type())+" "+u.Tag(i)))
			}
		}
	default:
		features = append(features, "type "+name+" "+spell(u))
	}
	byValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		receiver := "(*" + name + ")."
		if byValue.Lookup(m.Obj().Pkg(), m.Obj().Name()) != nil {
			receiver = name + "."
		}
		if m.Obj().Exported() {
			features = append(features, "method "+receiver+spellSignature(m.Obj().(*types.Func)))
		}
	}
	return features
}

func jsonFields(object types.Object) (fields []string) {
	s, ok := object.Type().Underlying().(*types.Struct)
	if _, isType := object.(*types.TypeName); !ok || !isType {
		return nil
	}
	for i := range s.NumFields() {
		if name, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, "json: "+spell(object.Type())+" "+name+" "+spell(s.Field(i).Type()))
		}
	}
	return fields
}
