package adapter

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
)

// metadata is what the compiler says of a program's kernels and variables, by keys of
// the form name@property.
type metadata map[string][]byte

func readMetadata(properties *abi.ProgramProperties) metadata {
	all := metadata{}
	if properties == nil {
		return all
	}
	for _, m := range abi.Slice(properties.Metadatas, int(properties.Count)) {
		const header = 8 // a byte array starts with its own size
		var value []byte
		switch word := m.Value.Words[0]; m.Type {
		case abi.ProgramMetadataTypeUint32:
			value = bytesOf(uint32(word))
		case abi.ProgramMetadataTypeUint64:
			value = bytesOf(word)
		case abi.ProgramMetadataTypeString:
			value = []byte(abi.Text(word).String())
		case abi.ProgramMetadataTypeByteArray:
			if word != 0 && m.Size > header {
				value = bytes.Clone(raw.Bytes(word+header, m.Size.Int()-header))
			}
		}
		all[m.Name.String()] = value
	}
	return all
}

// hasAny reports whether any name has a property, given with its @.
func (m metadata) hasAny(property string) bool {
	for key := range m {
		if strings.HasSuffix(key, property) {
			return true
		}
	}
	return false
}

// symbol returns the name in the image of what SYCL calls a device global.
func (m metadata) symbol(name string) string {
	if symbol := m[name+"@global_id_mapping"]; symbol != nil {
		return string(bytes.TrimRight(symbol, "\x00"))
	}
	return name
}

// extents returns up to three sizes, with 1 for the rest. It is zero if there is none.
func (m metadata) extents(key string) (sizes [3]int) {
	data := m[key]
	for axis := 0; axis < 3 && len(data) >= 4; axis++ {
		sizes[axis] = 1
		if len(data) >= 4*axis+4 {
			sizes[axis] = int(binary.LittleEndian.Uint32(data[4*axis:]))
		}
	}
	return sizes
}

func (m metadata) number(key string) int {
	var word [8]byte
	copy(word[:], m[key])
	return abi.Size(binary.LittleEndian.Uint64(word[:])).Int()
}
