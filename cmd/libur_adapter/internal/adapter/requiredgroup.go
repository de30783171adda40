package adapter

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/internal/image"
)

// DPC++ 2025.3 miscompiles a required work-group size of three extents for NVIDIA. For SYCL's
// (a, b, c) the metadata rightly says c x b x a, but the PTX says ".reqntid a, b", and the driver
// refuses every launch. The metadata wins: the adapter corrects the PTX, and loads that in place of
// the machine code.
//
// The optimizer has believed the directive too, and taken every local index to be less than a*b.
// That is true unless c is larger, and then the program is warned. For (1, 1, c) the optimizer has
// made every index 0, which no directive undoes. Such code is right only in groups of one
// work-item, so it runs in those, unless its work-items work together.

const requiredGroupKey = "@reqd_work_group_size"

// requiredGroup is the same for a kernel and its twin. It is zero if the source requires no size.
func (m metadata) requiredGroup(kernel string) [3]int {
	return m.extents(strings.TrimSuffix(kernel, offsetSuffix) + requiredGroupKey)
}

var (
	// entryPattern matches a kernel's name, its required size and its body, as DPC++ prints them.
	entryPattern = regexp.MustCompile(`\.entry ([\w$]+)\([^{]*\.reqntid ([\d, ]*\d)[^{]*(\{(?s:.*?)\n\})`)
	// groupWork matches the instructions by which work-items work together.
	groupWork = regexp.MustCompile(`\b(?:bar|barrier|shfl|vote|match|redux|wmma|mma)\.|\.shared\b`)
)

// A groupFlaw is what the optimizer has made of a kernel.
type groupFlaw int

const (
	indexesBounded groupFlaw = iota + 1 // they may be taken for less than they are
	indexesLost                         // they are all 0
	groupLost                           // they are all 0, and the work-items work together
)

// mend returns an image as PTX with the metadata's sizes, or nil if it needs no change. The caller holds mu.
func (p *program) mend(data []byte) []byte {
	if !p.metadata.hasAny(requiredGroupKey) {
		return nil
	}
	module, err := image.Select(data, "")
	if err != nil || module.Format != image.PTX {
		return nil // the load has the last word on it
	}
	wrong := map[string][3]int{}
	for _, k := range module.Kernels {
		if want := p.metadata.requiredGroup(k.Name); want[0] != 0 && k.RequiredGroupSize != want {
			wrong[k.Name] = k.RequiredGroupSize
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	text, readsIndexes := module.Data, bytes.Contains(module.Data, []byte("%tid."))
	var mended []byte
	done := 0
	for _, at := range entryPattern.FindAllSubmatchIndex(text, -1) {
		entry := string(text[at[2]:at[3]])
		name := strings.TrimSuffix(entry, offsetSuffix)
		have, want := wrong[entry], p.metadata.requiredGroup(name)
		switch bound := have[0] * have[1] * have[2]; {
		case bound == 0:
			continue
		case bound == 1 && !readsIndexes && groupWork.Match(text[at[6]:at[7]]):
			p.flaws[name] = groupLost
			continue
		case bound == 1 && !readsIndexes:
			p.flaws[name] = indexesLost
			continue
		case bound < slices.Max(want[:]):
			p.flaws[name] = indexesBounded
		}
		mended = fmt.Appendf(append(mended, text[done:at[4]]...), "%d, %d, %d", want[0], want[1], want[2])
		done = at[5]
	}
	if mended == nil {
		return nil
	}
	return append(mended, text[done:]...)
}

func (p *program) flawOf(name string) groupFlaw {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.flaws[name]
}

// flawText says what is wrong with a kernel that has a flaw, and how to avoid it.
func (k *kernel) flawText() string {
	group := k.signature.RequiredGroup
	effect := map[groupFlaw]string{
		indexesBounded: "its local ids may be wrong",
		indexesLost:    "it runs in groups of one work-item, so only its global ids are right",
		groupLost:      "its work-items cannot work together",
	}[k.flaw]
	return fmt.Sprintf("DPC++ has miscompiled %s for its required work-group size (%d, %d, %d): %s. Use max_work_group_size instead",
		k.name, group[2], group[1], group[0], effect)
}

// warnOfFlaw speaks where the launch will not.
func (k *kernel) warnOfFlaw() {
	if k.flaw == indexesBounded || k.flaw == indexesLost {
		fmt.Fprintln(os.Stderr, "urgo: warning:", k.flawText())
	}
}
