//go:build !linux || !(amd64 || arm64)

package bench

import "errors"

func (*library) bind(string) error { return errors.ErrUnsupported }
