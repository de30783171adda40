package emit

import (
	"cmp"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

// publicType spells t in package ur.
func publicType(t api.Type) string {
	if t.Kind == api.KindObject && t.Object.DriverType == "" {
		return compose(t, "*"+t.Name)
	}
	return compose(t, t.Name)
}

// driverType spells t in package driver.
func driverType(t api.Type) string {
	if t.Kind == api.KindObject {
		return compose(t, t.Object.DriverType)
	}
	return compose(t, t.Name)
}

// compose spells t around the given name for its element, which may be one of the spec's built-in types.
func compose(t api.Type, element string) string {
	element = cmp.Or(api.Builtins[element], element)
	switch {
	case t.Variadic:
		return "..." + element
	case t.List:
		return "[]" + element
	case t.Key != "":
		return "map[" + t.Key + "]" + element
	}
	return element
}

func objectType(o *api.Object) api.Type {
	return api.Type{Name: o.Name, Kind: api.KindObject, Object: o}
}

func parameterList(s *api.Signature, spell func(api.Type) string) string {
	var list []string
	if s.Waits {
		list = append(list, "ctx context.Context")
	}
	for _, p := range s.Params {
		list = append(list, p.Name+" "+spell(p.Type))
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// resultList names the results unless they are a lone error or a lone value.
func resultList(s *api.Signature, spell func(api.Type) string, fails bool) string {
	var named, bare []string
	for _, r := range s.Returns {
		named, bare = append(named, r.Name+" "+spell(r.Type)), append(bare, spell(r.Type))
	}
	if fails {
		named, bare = append(named, "err error"), append(bare, "error")
	}
	if len(bare) <= 1 {
		return strings.Join(bare, "")
	}
	return "(" + strings.Join(named, ", ") + ")"
}

func driverSignature(m *api.Method) string {
	return strings.TrimSpace(m.Name + parameterList(&m.Signature, driverType) + " " + resultList(&m.Signature, driverType, !m.Infallible))
}
