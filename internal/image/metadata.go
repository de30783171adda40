package image

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// metadata is what a code object says of itself in MessagePack.
type metadata struct {
	target      string
	kernels     []Kernel
	descriptors []string // the symbol of each kernel
}

func (m *metadata) read(note []byte) error {
	d := metadataDecoder{msgpack.NewDecoder(bytes.NewReader(note))}
	return d.eachField(func(key string) (err error) {
		switch key {
		case "amdhsa.target":
			m.target, err = d.DecodeString()
			return err
		case "amdhsa.kernels":
			return d.eachItem("number of kernels", MaxKernels-len(m.kernels), func(int) error {
				k, descriptor, err := d.kernel()
				m.kernels, m.descriptors = append(m.kernels, k), append(m.descriptors, descriptor)
				return err
			})
		default:
			return d.skip()
		}
	})
}

// metadataDecoder walks the note value by value. Decoding it into structures
// would allocate before the limits are checked.
type metadataDecoder struct{ *msgpack.Decoder }

func (d metadataDecoder) kernel() (k Kernel, descriptor string, err error) {
	var segmentSize int
	err = d.eachField(func(key string) (err error) {
		switch key {
		case ".name":
			k.Name, err = d.DecodeString()
		case ".symbol":
			descriptor, err = d.DecodeString()
		case ".kernarg_segment_size":
			segmentSize, err = d.number()
		case ".max_flat_workgroup_size":
			k.MaxGroupSize, err = d.number()
		case ".reqd_workgroup_size":
			var shape [3]uint64
			err = d.eachItem("number of dimensions", len(shape), func(i int) (err error) {
				shape[i], err = d.DecodeUint64()
				return err
			})
			if err == nil {
				err = k.setGroupSize(shape, true)
			}
		case ".args":
			err = d.eachItem("number of parameters", MaxParams-len(k.Params), func(int) error {
				p, hidden, err := d.param()
				if !hidden {
					k.Params = append(k.Params, p)
				}
				return err
			})
		default:
			err = d.skip()
		}
		return err
	})
	if err != nil {
		return k, "", err
	}
	if k.Name == "" {
		return k, "", errors.New("the kernel has no name")
	}
	if err := k.checkLayout(segmentSize); err != nil {
		return k, "", fmt.Errorf("kernel %q: %w", k.Name, err)
	}
	return k, descriptor, nil
}

func (d metadataDecoder) param() (p Param, hidden bool, err error) {
	var kind string
	p = Param{Offset: -1, Size: -1}
	err = d.eachField(func(key string) (err error) {
		switch key {
		case ".offset":
			p.Offset, err = d.number()
		case ".size":
			p.Size, err = d.number()
		case ".value_kind":
			kind, err = d.DecodeString()
		default:
			err = d.skip()
		}
		return err
	})
	if err == nil && (p.Offset < 0 || p.Size < 0 || kind == "") {
		err = errors.New("the parameter lacks .offset, .size or .value_kind")
	}
	switch kind {
	case "global_buffer":
		p.Kind = KindPointer
	case "by_value":
		p.Kind = KindValue
	}
	return p, strings.HasPrefix(kind, "hidden_"), err
}

// number reads a size, an offset or a count of threads.
func (d metadataDecoder) number() (int, error) {
	const limit = min(MaxParamBytes, maxThreads)
	n, err := d.DecodeUint64()
	if err != nil {
		return 0, err
	}
	return int(min(n, limit)), checkLimit("the value", n, limit)
}

// eachField reads a map. visit must consume the key's value.
func (d metadataDecoder) eachField(visit func(key string) error) error {
	n, err := d.DecodeMapLen()
	if err != nil {
		return err
	}
	for range n {
		key, err := d.DecodeString()
		if err != nil {
			return err
		}
		if err := visit(key); err != nil {
			return fmt.Errorf("%.80q: %w", key, err)
		}
	}
	return nil
}

// eachItem reads an array of at most limit items. visit must consume one.
func (d metadataDecoder) eachItem(what string, limit int, visit func(i int) error) error {
	n, err := d.DecodeArrayLen()
	if err != nil {
		return err
	}
	if err := checkLimit(what, uint64(max(n, 0)), uint64(limit)); err != nil {
		return err
	}
	for i := range n {
		if err := visit(i); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	return nil
}

// skip passes over a value. The decoder's own Skip recurses, so that deep
// nesting would overflow the stack.
func (d metadataDecoder) skip() error {
	for pending := int64(1); pending > 0; pending-- {
		code, err := d.PeekCode()
		if err != nil {
			return err
		}
		var n int
		switch {
		case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
			n, err = d.DecodeMapLen()
			pending += 2 * int64(n)
		case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
			n, err = d.DecodeArrayLen()
			pending += int64(n)
		default:
			err = d.Skip()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
