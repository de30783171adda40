package vendors

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

var packageName = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

// declared is a function, a constant or a struct.
type declared interface {
	entry() *Entry
	shape() string
}

func functionsOf(d *Driver) []*Function { return d.Functions }
func constantsOf(d *Driver) []*Constant { return d.Constants }
func structsOf(d *Driver) []*Struct     { return d.Structs }

// check looks at each driver alone, and then at whether they agree on the roles that they share.
func check(drivers []*Driver, spec *api.Spec) error {
	problems := &yamlfile.Problems{}
	respellRoles(drivers, functionsOf)
	respellRoles(drivers, constantsOf)
	respellRoles(drivers, structsOf)
	names := map[string]*Driver{}
	for _, d := range drivers {
		d.Name = strings.ToLower(d.Name)
		if first := names[d.Name]; first != nil {
			problems.Add(d.At("driver"), "duplicate driver %q, first at %s", d.Name, first.At("driver").Where())
		}
		names[d.Name] = d
		checkDriver(problems, d, spec)
	}
	if err := problems.Err(); err != nil {
		return err // shapes mean nothing until every type resolves
	}
	checkRoles(problems, drivers, functionsOf)
	checkRoles(problems, drivers, constantsOf)
	checkRoles(problems, drivers, structsOf)
	return problems.Err()
}

func checkDriver(problems *yamlfile.Problems, d *Driver, spec *api.Spec) {
	for _, key := range []string{"driver", "header", "since", "status", "functions"} {
		if !d.Has(key) {
			problems.Add(d.Pos, "the key %q is missing", key)
		}
	}
	if d.Has("driver") && (!packageName.MatchString(d.Name) || token.IsKeyword(d.Name) || d.Name == "internal") {
		problems.Add(d.At("driver"), "%q cannot name an adapter's package", d.Name)
	}
	r := resolver{problems, d, checkTypes(problems, d)}
	for _, f := range d.Functions {
		r.function(f)
		if f.Capability == "" {
			continue
		}
		f.Optional = true
		if !respell(&f.Capability, spec.Capabilities()) {
			problems.Add(f.At("capability"), "unknown capability %q", f.Capability)
		}
	}
	for _, c := range d.Constants {
		if !c.Has("value") || c.Value < math.MinInt32 || c.Value > math.MaxUint32 {
			problems.Add(c.Pos, "%s needs a value that fits 32 bits", c.Name)
		}
	}
	for _, s := range d.Structs {
		r.layout(s)
	}
	checkCodes(problems, d, spec)
	checkEntries(problems, d, d.Functions)
	checkEntries(problems, d, d.Constants)
	checkEntries(problems, d, d.Structs)
}

// unknown says what is wrong with a key that must name something, and does not.
func unknown(owner yamlfile.Pos, key, value string) string {
	if !owner.Has(key) {
		return fmt.Sprintf("the key %q is missing", key)
	}
	return fmt.Sprintf("unknown %s %q", key, value)
}

// checkTypes returns the ABI of every scalar type that the driver's declarations may use.
func checkTypes(problems *yamlfile.Problems, d *Driver) map[string]string {
	abis := maps.Clone(builtins)
	for _, t := range d.Types {
		t.ABI = strings.ToLower(t.ABI)
		abi := t.ABI
		if abiSizes[abi] == 0 {
			problems.Add(t.At("abi"), "%s (known: %s)", unknown(t.Pos, "abi", abi), strings.Join(slices.Sorted(maps.Keys(abiSizes)), ", "))
			abi = "int32" // which suits the status too, so that no other mistake follows from this one
		}
		for _, name := range t.Names {
			if abis[name] != "" {
				problems.Add(t.At("names"), "duplicate type %q", name)
			}
			abis[name] = abi
		}
	}
	d.Status = spelling(d.Status, slices.Sorted(maps.Keys(abis)))
	if d.Has("status") && abis[d.Status] != "int32" {
		problems.Add(d.At("status"), "the status type %q must be listed under types as int32", d.Status)
	}
	return abis
}

func checkCodes(problems *yamlfile.Problems, d *Driver, spec *api.Spec) {
	for i, c := range d.Codes {
		if !token.IsIdentifier(c.Name) || c.Value <= 0 || c.Value > math.MaxInt32 {
			problems.Add(c.Pos, "a code needs a C name and a positive value")
		}
		if !respell(&c.Result, spec.Results()) {
			problems.Add(c.At("result"), "%s", unknown(c.Pos, "result", c.Result))
		}
		for _, first := range d.Codes[:i] {
			if first.Value == c.Value || first.Name == c.Name {
				problems.Add(c.Pos, "duplicate code %s (%d), first at %s", c.Name, c.Value, first.Where())
			}
		}
	}
}

func checkEntries[T declared](problems *yamlfile.Problems, d *Driver, all []T) {
	for _, item := range all {
		e := item.entry()
		e.Optional = e.Optional || e.Probed
		switch {
		case !token.IsIdentifier(e.Name):
			problems.Add(e.Pos, "the entry needs its C name under name")
		case (e.Role == "") == (e.Local == ""):
			problems.Add(e.Pos, "%s needs either role or local", e.Name)
		case !token.IsIdentifier(e.GoName()) || token.IsExported(e.GoName()) != (e.Role != ""):
			problems.Add(e.Pos, "%q: a role is an exported Go name, and a local name an unexported one", e.GoName())
		case e.Until != 0 && e.Until <= max(e.Since, d.Since):
			problems.Add(e.At("until"), "the range of %s is empty; until is the first version without it", e.Name)
		}
	}
	for _, versions := range byGoName(all) {
		checkVersions(problems, d, versions)
	}
}

// byGoName groups the versions of each thing, newest first.
func byGoName[T declared](all []T) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range all {
		name := item.entry().GoName()
		if _, seen := index[name]; !seen {
			index[name], groups = len(groups), append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], item)
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b T) int { return cmp.Compare(b.entry().Since, a.entry().Since) })
	}
	return groups
}

// checkVersions takes the entries of one Go name, newest first. Together they must cover every
// version of the driver, unless they are optional. Only functions may overlap, since the adapter
// can look for their symbols and take the newest that it finds.
func checkVersions[T declared](problems *yamlfile.Problems, d *Driver, versions []T) {
	const open = Version(math.MaxInt)
	newest := versions[0].entry()
	_, mayOverlap := any(versions[0]).(*Function)
	covered := d.Since
	for i, item := range slices.Backward(versions) {
		e := item.entry()
		if e.Since <= covered {
			covered = max(covered, cmp.Or(e.Until, open))
		}
		if i == 0 {
			break
		}
		switch next := versions[i-1].entry(); {
		case next.Since == e.Since, !mayOverlap && cmp.Or(e.Until, open) > next.Since:
			problems.Add(e.Pos, "duplicate %s: its versions overlap those at %s", e.GoName(), next.Where())
		case e.Optional != newest.Optional:
			problems.Add(e.Pos, "%s is optional in only one of this entry and that at %s", e.GoName(), newest.Where())
		default:
			checkShape(problems, item, versions[0])
		}
	}
	if covered != open && !newest.Optional {
		problems.Add(newest.Pos, "%s has no entry for version %v; add one or make it optional", newest.GoName(), covered)
	}
}

func checkShape[T declared](problems *yamlfile.Problems, item, model T) {
	if item.shape() != model.shape() {
		e, m := item.entry(), model.entry()
		problems.Add(e.Pos, "%s has the ABI shape %s in %s, but %s in %s at %s",
			e.GoName(), item.shape(), e.Name, model.shape(), m.Name, m.Where())
	}
}

// checkRoles makes sure that the shared logic can treat every vendor alike.
func checkRoles[T declared](problems *yamlfile.Problems, drivers []*Driver, list func(*Driver) []T) {
	for _, model := range roles(drivers, list) {
		role := model.entry().Role
		var lacking []string
		var required *Entry
		for _, d := range drivers {
			i := slices.IndexFunc(list(d), func(item T) bool { return item.entry().Role == role })
			if i < 0 {
				lacking = append(lacking, d.Name)
				continue
			}
			item := list(d)[i]
			checkShape(problems, item, model)
			if !item.entry().Optional {
				required = item.entry()
			}
		}
		if required != nil && lacking != nil {
			problems.Add(required.Pos, "role %s is missing from %s; add it there or make it optional", role, strings.Join(lacking, ", "))
		}
	}
}

// roles returns one entry for each role of any driver.
func roles[T declared](drivers []*Driver, list func(*Driver) []T) []T {
	var all []T
	for _, d := range drivers {
		all = append(all, list(d)...)
	}
	return distinct(all, func(e *Entry) string { return e.Role })
}

// distinct returns the first entry for each name that is not empty.
func distinct[T declared](all []T, name func(*Entry) string) []T {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool {
		key := name(item.entry())
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
