package image

import (
	"strconv"
	"strings"
)

// sm is an NVIDIA architecture.
type sm struct {
	number int // ten times the major version, plus the minor
	scope  smScope
}

// smScope says which devices have the features that a module may use. Narrower
// scopes are greater.
type smScope int

const (
	scopePortable smScope = iota // sm_100: every later device
	scopeFamily                  // sm_100f: later devices of the same family
	scopeExact                   // sm_100a: that device alone
	scopeCount
)

var scopeSuffixes = [scopeCount]string{scopeFamily: "f", scopeExact: "a"}

func (a sm) String() string { return "sm_" + strconv.Itoa(a.number) + scopeSuffixes[a.scope] }

func parseSM(name string) (sm, bool) {
	digits, ok := strings.CutPrefix(name, "sm_")
	if !ok {
		digits, ok = strings.CutPrefix(name, "compute_")
	}
	var a sm
	for scope := scopeFamily; scope < scopeCount; scope++ {
		if rest, found := strings.CutSuffix(digits, scopeSuffixes[scope]); found {
			digits, a.scope = rest, scope
			break
		}
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	a.number = int(number)
	return a, ok && err == nil
}

// family is the major version, but for sm_101: CUDA 13 calls it sm_110.
func (a sm) family() int {
	if a.number == 101 {
		return 11
	}
	return a.number / 10
}

// paramBase is where a device keeps kernel arguments in their constant bank.
// The compiler aligns a parameter within the bank, so this moves those that ask
// for more than 16 bytes of alignment.
func (a sm) paramBase() int {
	switch {
	case a.number < 70:
		return 0x140
	case a.number < 90:
		return 0x160
	case a.number < 100:
		return 0x210
	default:
		return 0x380
	}
}

// rankNVIDIA reports whether PTX or a cubin runs on a device, and how well it
// suits it: higher is better.
func rankNVIDIA(m *Module, arch string) (rank int, fits bool) {
	const preferredFormat = 1 << 20 // outweighs any architecture
	code, _ := parseSM(m.Arch)
	rank = code.number*int(scopeCount) + int(code.scope)
	if arch == "" {
		if m.Format == PTX {
			return preferredFormat - rank, true
		}
		return -rank, true
	}
	device, ok := parseSM(arch)
	if !ok || code.number > device.number {
		return 0, false
	}
	if m.Format == Cubin {
		rank += preferredFormat
	}
	switch {
	case code.scope == scopeExact:
		return rank, code.number == device.number
	case code.scope == scopeFamily, m.Format == Cubin:
		return rank, code.family() == device.family()
	default:
		return rank, true
	}
}

// nvidiaParam describes a parameter. NVIDIA's images do not reliably tell a
// pointer from another value of its size.
func nvidiaParam(offset, size int) Param {
	switch size {
	case 0:
		return Param{}
	case 8:
		return Param{Offset: offset, Size: size, Kind: KindUnknown}
	default:
		return Param{Offset: offset, Size: size, Kind: KindValue}
	}
}
