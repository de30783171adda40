package api

import "slices"

// cycles refuses the recursive types that Go would refuse.
func (c *checker) cycles() {
	contains, extends := map[string][]string{}, map[string][]string{}
	for _, s := range c.spec.Structs() {
		for _, f := range s.Fields {
			if f.Type.Is(f.Type.Name) && f.Type.Kind == KindStruct {
				contains[s.Name] = append(contains[s.Name], f.Type.Name)
			}
		}
	}
	for _, i := range c.spec.Interfaces() {
		extends[i.Name] = []string{i.Extends}
	}
	for _, s := range c.spec.Structs() {
		if leadsBack(contains, s.Name) {
			c.Add(s.Pos, "struct %s contains itself", s.Name)
		}
	}
	for _, i := range c.spec.Interfaces() {
		if leadsBack(extends, i.Name) {
			c.Add(i.At("extends"), "interface %s extends itself", i.Name)
		}
	}
}

// leadsBack reports whether some path along the edges returns to start.
func leadsBack(edges map[string][]string, start string) bool {
	seen := map[string]bool{}
	for open := slices.Clone(edges[start]); len(open) > 0; open = open[1:] {
		if name := open[0]; !seen[name] {
			seen[name] = true
			open = append(open, edges[name]...)
		}
	}
	return seen[start]
}
