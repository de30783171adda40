package topology

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// This file finds the tables of nvidia-smi, rocm-smi and amd-smi in whatever was pasted around
// them. All have a line of GPUs and then a row for each. What they mean is in paste.go.

// A topic is what a table tells of each pair of GPUs.
type topic int

const (
	unread     topic = iota // weights, hops and the like
	paths                   // nvidia-smi topo -m
	statuses                // nvidia-smi topo -p2p
	amdKinds                // the link types of rocm-smi and amd-smi
	amdAccess               // rocm-smi --showtopoaccess, amd-smi's access table
	amdRates                // rocm-smi --shownodesbw, amd-smi's NUMA BW table
	amdAtomics              // amd-smi's atomics table
	topics
)

// vocabularies has the entries that the tools print, in upper case. They tell the topic of a
// table, since its title is often left out.
var vocabularies = [topics]struct {
	entry *regexp.Regexp
	list  string
}{
	unread:     {regexp.MustCompile(`^(?:\d+|N?C|T|F|N/A|SELF|X)$`), ""},
	paths:      {regexp.MustCompile(`^(?:NV\d+|PIX|PXB|PHB|NODE|SYS|SOC)$`), "NV#, PIX, PXB, PHB, NODE, SYS"},
	statuses:   {regexp.MustCompile(`^(?:OK|[CGT]?NS|DR|U)$`), "OK, CNS, GNS, TNS, NS, DR, U"},
	amdKinds:   {regexp.MustCompile(`^(?:XGMI|PCIE|XXXX|UNKNOWN|N/A)$`), "XGMI, PCIE, N/A"},
	amdAccess:  {regexp.MustCompile(`^(?:TRUE|FALSE|NONE|ENABLED|DISABLED|N/A)$`), "True, False, ENABLED, DISABLED, N/A"},
	amdRates:   {regexp.MustCompile(`^(?:\d{1,9}-\d{1,9}|N/A)$`), "min-max, N/A"},
	amdAtomics: {regexp.MustCompile(`^(?:64,32|64|32|N/A)$`), "64,32, 64, 32, N/A"},
}

var (
	// underlining is what nvidia-smi puts around its header, even in a pipe. A paste often loses
	// the escape character and keeps the rest.
	underlining = regexp.MustCompile(`\x1b?\[\d{0,2}m`)
	// styling also covers colours, and the ways in which an escape character is made visible.
	styling = regexp.MustCompile(`(?:\x1b|\^\[|␛|\\(?:e|033|x1b))?\[[\d;]{0,8}m`)
	gpuName = regexp.MustCompile(`^GPU\d+$`)
	// busAddress is how amd-smi names a GPU.
	busAddress = regexp.MustCompile(`^[[:xdigit:]]{4}:[[:xdigit:]]{2}:[[:xdigit:]]{2}\.[0-7]$`)
)

// A line is the words of a line, in upper case.
type line struct {
	yamlfile.Pos
	words []string
}

// splitLines returns the lines in which split finds words.
func splitLines(name, text string, split func(string) []string) (lines []line) {
	number := 0
	for l := range strings.Lines(text) {
		number++
		if words := split(l); len(words) > 0 {
			lines = append(lines, line{yamlfile.Pos{File: name, Line: number}, words})
		}
	}
	return lines
}

// plainWords returns those of a line that starts with a GPU as nvidia-smi prints it, or else none.
func plainWords(text string) []string {
	words := strings.Fields(strings.ToUpper(underlining.ReplaceAllString(text, "")))
	if len(words) == 0 || !gpuName.MatchString(words[0]) {
		return nil
	}
	return words
}

// pastedWords leaves out colours, and Markdown's quotes, tables, emphasis and code.
func pastedWords(text string) []string {
	return strings.FieldsFunc(strings.ToUpper(styling.ReplaceAllString(text, "")), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(">|*_`\ufffd", r)
	})
}

func namesGPU(word string) bool { return gpuName.MatchString(word) || busAddress.MatchString(word) }

// topicOf returns the first topic that has such an entry.
func topicOf(entry string) (t topic, known bool) {
	for t := range topics {
		if vocabularies[t].entry.MatchString(entry) {
			return t, true
		}
	}
	return unread, false
}

// isRow reports whether the line is a GPU and then an entry of some table.
func (l line) isRow() bool {
	if len(l.words) < 2 || !namesGPU(l.words[0]) {
		return false
	}
	_, known := topicOf(l.words[1])
	return known
}

// gpus returns the names in a header. A tool uses either numbers or addresses.
func (l line) gpus() []string {
	name := busAddress
	if slices.ContainsFunc(l.words, gpuName.MatchString) {
		name = gpuName
	}
	return slices.DeleteFunc(slices.Clone(l.words), func(word string) bool { return !name.MatchString(word) })
}

// A table has a row and a column for each GPU.
type table struct {
	header line
	gpus   []string
	rows   []line // a row's first word is its GPU
	// above has the lines since the table before it, up to and with the header.
	above []line
	topic topic
}

// findTables returns the tables among the lines, and reports the rows that belong to none.
func findTables(lines []line, problems *yamlfile.Problems) (tables []*table) {
	var open *table // the latest line that names GPUs, and its rows so far
	start := 0      // of the lines after the latest row
	for i, l := range lines {
		switch {
		case open.takes(l):
			open.rows = append(open.rows, l)
			if len(open.rows) == 1 {
				tables = append(tables, open)
			}
			start = i + 1
		case l.isRow():
			reportStray(l, open, problems)
		case slices.ContainsFunc(l.words, namesGPU): // maybe after a prompt, or only in a sentence
			open = &table{header: l, gpus: l.gpus(), above: lines[start : i+1]}
		}
	}
	if len(tables) == 0 && open != nil && len(open.gpus) > 1 && slices.Equal(open.header.words[:2], open.gpus[:2]) {
		open.topic = paths
		return []*table{open} // its rows were cut off
	}
	for _, t := range tables {
		t.topic = t.findTopic()
	}
	return tables
}

// takes reports whether a line is the table's next row, be that right or wrong. T may be nil.
func (t *table) takes(l line) bool {
	switch {
	case t == nil || len(t.rows) == len(t.gpus):
		return false
	case len(t.rows) == 0:
		return l.isRow() && (l.words[0] == t.gpus[0] || t.header.words[0] == t.gpus[0])
	}
	return l.isRow() || l.words[0] == t.gpus[len(t.rows)]
}

// reportStray passes over what may be any list of GPUs with a number for each.
func reportStray(row line, latest *table, problems *yamlfile.Problems) {
	if topic, _ := topicOf(row.words[1]); row.words[1] != "X" && (topic == unread || topic == amdRates || len(row.words) < 3) {
		return
	}
	if latest != nil && len(latest.rows) > 0 && !slices.Contains(latest.gpus, row.words[0]) {
		problems.Add(row.Pos, "%s comes after the last row: was the first line cut?", row.words[0])
	} else {
		problems.Add(row.Pos, "the matrix lacks its first line, which names the GPUs")
	}
}

// entries returns those of a row that are in the columns of GPUs.
func (t *table) entries(row int) []string {
	words := t.rows[row].words[1:]
	return words[:min(len(words), len(t.gpus))]
}

// firstEntry returns the first entry of a table, which must have a row.
func (t *table) firstEntry() string { return t.rows[0].words[1] }

// findTopic chooses the topic that most entries belong to, so that one wrong entry is reported as
// such.
func (t *table) findTopic() topic {
	// Only its title tells this one from a table of weights, or from one of bandwidths that are all N/A.
	if n := len(t.above); n > 1 && slices.Equal(t.above[n-2].words, []string{"ATOMICS", "TABLE:"}) {
		return amdAtomics
	}
	var votes [topics]int
	for row := range t.rows {
		for _, entry := range t.entries(row) {
			if topic, _ := topicOf(entry); topic != unread {
				votes[topic]++
			}
		}
	}
	if most := slices.Max(votes[:]); most > 0 {
		return topic(slices.Index(votes[:], most))
	}
	if t.firstEntry() == "X" { // one GPU, or entries that we do not know
		return paths
	}
	return unread
}

// check reports what is wrong with the table.
func (t *table) check(problems *yamlfile.Problems) {
	if err := CheckCount(len(t.gpus)); err != nil {
		problems.Add(t.header.Pos, "%v", err)
		return
	}
	for from, gpu := range t.gpus {
		if from == len(t.rows) {
			problems.Add(t.header.Pos, "the matrix has a column for %s, but no row", gpu)
			return
		}
		if row := t.rows[from]; row.words[0] != gpu {
			problems.Add(row.Pos, "the row of %s should come here, not that of %s", gpu, row.words[0])
			return
		}
		t.checkRow(from, problems)
	}
}

func (t *table) checkRow(from int, problems *yamlfile.Problems) {
	at, gpu, entries := t.rows[from].Pos, t.gpus[from], t.entries(from)
	if len(entries) < len(t.gpus) {
		problems.Add(at, "%s has %d entries for %d GPUs: was the line cut or wrapped?", gpu, len(entries), len(t.gpus))
		return
	}
	for to, entry := range entries {
		switch vocabulary := vocabularies[t.topic]; {
		case from != to && !vocabulary.entry.MatchString(entry):
			problems.Add(at, "%s has %q for %s, which is not one of %s", gpu, entry, t.gpus[to], vocabulary.list)
			return
		case from == to && entry != "X" && (t.topic == paths || t.topic == statuses):
			problems.Add(at, "%s has %q for itself, not X", gpu, entry)
		}
	}
}

// at returns the entry of a pair in a table that has passed its check, or "" if t is nil.
func (t *table) at(p Pair) string {
	if t == nil {
		return ""
	}
	return t.entries(p.From)[p.To]
}
