package vendors

import (
	"go/token"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

// respell gives a name in any letter case its declared spelling, if it is declared.
func respell(name *string, all []*api.Enumerator) bool {
	i := slices.IndexFunc(all, func(e *api.Enumerator) bool { return strings.EqualFold(e.Name, *name) })
	if i >= 0 {
		*name = all[i].Name
	}
	return i >= 0
}

// spelling returns a C name as it was declared. An exact match comes first, since two of C's
// names may differ by case alone. An unknown name comes back unchanged.
func spelling(name string, declared []string) string {
	if i := slices.IndexFunc(declared, func(d string) bool { return strings.EqualFold(d, name) }); i >= 0 && !slices.Contains(declared, name) {
		return declared[i]
	}
	return name
}

// respellRoles gives a role that is all in one case the spelling that it has elsewhere.
func respellRoles[T declared](drivers []*Driver, list func(*Driver) []T) {
	var proper []string
	for _, item := range roles(drivers, list) {
		if role := item.entry().Role; token.IsExported(role) && role != strings.ToUpper(role) {
			proper = append(proper, role)
		}
	}
	for _, d := range drivers {
		for _, item := range list(d) {
			item.entry().Role = spelling(item.entry().Role, proper)
		}
	}
}
