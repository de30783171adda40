package api

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// LockFile is the file beside the spec that remembers every id ever given.
const LockFile = "ids.lock"

const lockHeader = "# Every numeric id that the spec has given. The generator appends to this file\n" +
	"# and fails if an id moves or disappears. Never change or delete a line.\n"

// A numbered is one line that the lock file should have. Its key is such as "result InvalidSize".
type numbered struct {
	key string
	id  int
	pos yamlfile.Pos
}

func (s *Spec) ids() (all []numbered) {
	add := func(space, name string, e *Entry, id int) {
		all = append(all, numbered{space + " " + name, id, e.At("id")})
	}
	enumerators := func(space string, values []*Enumerator) {
		for _, v := range values {
			add(space, v.Name, &v.Entry, v.ID)
		}
	}
	enumerators("result", s.declaredResults())
	enumerators("capability", s.Capabilities())
	for _, e := range s.Enums() {
		enumerators(e.Name, e.Values)
	}
	for _, c := range s.Calls() {
		add("call", c.Name, &c.Entry, c.ID)
	}
	for _, i := range s.Interfaces() {
		for _, m := range i.Methods {
			add("op", i.Name+"."+m.Name, &m.Entry, m.ID)
		}
	}
	return all
}

// Lock compares the spec's ids with the lock file at path, and returns that
// file's contents with the new ids appended.
func (s *Spec) Lock(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data = []byte(lockHeader)
	} else if err != nil {
		return nil, err
	}
	var problems yamlfile.Problems
	fresh, listed := s.ids(), map[string]int{}
	lines := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
	for n, line := range lines {
		pos, words := yamlfile.Pos{File: path, Line: n + 1}, strings.Fields(strings.TrimPrefix(line, "\ufeff"))
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		id, err := strconv.Atoi(words[len(words)-1])
		if len(words) != 3 || err != nil {
			problems.Add(pos, `want "kind name id"`)
			continue
		}
		key := words[0] + " " + words[1]
		if first, twice := listed[key]; twice {
			problems.Add(pos, "%s is listed twice, first on line %d", key, first)
			continue
		}
		listed[key] = pos.Line
		i := slices.IndexFunc(fresh, func(n numbered) bool { return n.key == key })
		if i < 0 {
			problems.Add(pos, "%s (id %d) is gone from the spec; ids are append-only", key, id)
			continue
		}
		if fresh[i].id != id {
			problems.Add(fresh[i].pos, "the id of %s moved from %d to %d; ids are append-only (%s)", key, id, fresh[i].id, pos.Where())
		}
		fresh = slices.Delete(fresh, i, i+1)
	}
	if len(fresh) == 0 {
		return data, problems.Err()
	}
	for _, n := range fresh {
		lines = append(lines, fmt.Sprintf("%s %d", n.key, n.id))
	}
	return []byte(strings.Join(lines, "\n") + "\n"), problems.Err()
}
