package ur

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/nearest"
)

// maxSuggestions is how many names an error offers, and maxShownName how much of each.
const maxSuggestions, maxShownName = 3, 256

// kernels lists only what every device has, since each may have taken another image.
func (p *Program) kernels() ([]string, error) {
	var common []string
	for i, d := range p.devices {
		names, err := p.kernelsOn(d)
		if err != nil {
			return nil, d.blame(err)
		}
		if i > 0 {
			names = slices.DeleteFunc(names, func(name string) bool {
				_, found := slices.BinarySearch(common, name)
				return !found
			})
		}
		slices.Sort(names)
		common = names
	}
	return common, nil
}

func (p *Program) kernelsOn(d *Device) ([]string, error) {
	if err := d.require(CapabilityKernelNames); err != nil {
		return nil, err
	}
	impl, err := extension[driver.ListingProgram](p.impls[d.index])
	if err != nil {
		return nil, err
	}
	return impl.Kernels(), nil
}

// suggestKernels adds what the caller may have meant to the error for a wrong name.
func (p *Program) suggestKernels(d *Device, name string, err error) error {
	if !errors.Is(err, ErrInvalidKernelName) {
		return err
	}
	names, unlisted := p.kernelsOn(d)
	if unlisted != nil {
		return err
	}
	e := explain(err)
	switch near := nearest.Symbols(name, names, maxSuggestions); {
	case len(near) > 0:
		e.Detail += fmt.Sprintf("; did you mean %s?", quoteAll(near, " or "))
	case len(names) == 0:
		e.Detail += "; it has no kernels at all"
	case len(names) <= maxSuggestions:
		slices.Sort(names)
		e.Detail += "; it has only " + quoteAll(names, " and ")
	default:
		e.Detail += fmt.Sprintf("; Program.Kernels lists the %d that it has", len(names))
	}
	return e
}

func quoteAll(names []string, separator string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.*q", maxShownName, name)
		if len(name) > maxShownName {
			quoted[i] += "..."
		}
	}
	return strings.Join(quoted, separator)
}
