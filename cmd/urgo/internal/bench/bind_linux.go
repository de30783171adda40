//go:build amd64 || arm64

package bench

import "github.com/ebitengine/purego"

func (l *library) bind(path string) error {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return err
	}
	for _, f := range []struct {
		name string
		to   any
	}{{"open", &l.open}, {"borrow", &l.borrow}, {"batch", &l.timeBatch}, {"layers_take", &l.layersTake}, {"close", &l.undoOpen}, {"failure", &l.failure}} {
		addr, err := purego.Dlsym(handle, "reference_"+f.name)
		if err != nil {
			return err
		}
		purego.RegisterFunc(f.to, addr)
	}
	return nil
}
