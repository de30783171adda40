package main

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/urgo-project/urgo/tools/gen/internal/abi"
	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/emit"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
	"github.com/urgo-project/urgo/tools/gen/internal/liburgo"
	"github.com/urgo-project/urgo/tools/gen/internal/vendors"
)

// A model is all that a spec folder holds, checked and resolved. It is what --json prints
// and what a user's templates see, so its JSON names are promised.
type model struct {
	*api.Spec
	Drivers []*vendors.Driver `json:"drivers,omitempty"`
	ABI     *abi.ABI          `json:"abi"`
	C       *liburgo.Library  `json:"c,omitempty"`
}

func load(dir string) (m model, err error) {
	if m.Spec, err = api.Load(dir); err != nil {
		return m, err
	}
	if m.Drivers, err = vendors.Load(dir, m.Spec); err != nil {
		return m, err
	}
	if m.ABI, err = abi.Load(dir); err != nil {
		return m, err
	}
	m.C, err = liburgo.Load(dir, m.ABI)
	return m, err
}

// files renders urgo's own templates. The project is the folder that holds the spec's.
func (m model) files(project fs.FS) ([]gofile.File, error) {
	public, publicErr := emit.Files(m.Spec, project)
	bindings, bindingsErr := vendors.Files(m.Drivers, m.Module)
	shim, shimErr := m.ABI.Files(m.Module)
	header, headerErr := m.C.Files()
	return slices.Concat(public, bindings, shim, header), errors.Join(publicErr, bindingsErr, shimErr, headerErr)
}
