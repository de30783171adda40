package image

import (
	"fmt"
	"slices"
	"strings"
)

// gfx is an AMD target ID, such as "gfx90a:sramecc+:xnack-".
type gfx struct {
	processor      string
	sramecc, xnack setting
}

// setting is the state of a target feature. Code that leaves a feature unset
// runs either way.
type setting int

const (
	settingUnset setting = iota
	settingOff
	settingOn
)

// genericTargets lists the processors that run each generic target's code.
var genericTargets = map[string][]string{
	"gfx9-generic":    {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"},
	"gfx9-4-generic":  {"gfx942", "gfx950"},
	"gfx10-1-generic": {"gfx1010", "gfx1011", "gfx1012", "gfx1013"},
	"gfx10-3-generic": {"gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"},
	"gfx11-generic":   {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"},
	"gfx12-generic":   {"gfx1200", "gfx1201"},
}

// parseGFX returns what it could read even when it fails, so that a device with
// a feature unknown here still runs code that does not ask for it.
func parseGFX(id string) (g gfx, err error) {
	processor, features, _ := strings.Cut(id, ":")
	g.processor = processor
	if !strings.HasPrefix(processor, "gfx") {
		err = fmt.Errorf("target %.80q is not an AMD GPU", id)
	}
	for feature := range strings.SplitSeq(features, ":") {
		switch feature {
		case "sramecc-":
			g.sramecc = settingOff
		case "sramecc+":
			g.sramecc = settingOn
		case "xnack-":
			g.xnack = settingOff
		case "xnack+":
			g.xnack = settingOn
		case "":
		default:
			err = fmt.Errorf("target %.80q has an unknown feature", id)
		}
	}
	return g, err
}

// rankAMD reports whether a code object runs on a device, and how well it suits
// it: higher is better.
func rankAMD(m *Module, arch string) (rank int, fits bool) {
	const ownProcessor = 3 // outweighs both features
	if arch == "" {
		return 0, true
	}
	code, _ := parseGFX(m.Arch)
	device, _ := parseGFX(arch)
	if code.processor == device.processor {
		rank = ownProcessor
	} else if !slices.Contains(genericTargets[code.processor], device.processor) {
		return 0, false
	}
	for _, f := range []struct{ code, device setting }{{code.sramecc, device.sramecc}, {code.xnack, device.xnack}} {
		if f.code == settingUnset {
			continue
		}
		if f.code != f.device {
			return 0, false
		}
		rank++
	}
	return rank, true
}
