package report

import (
	"fmt"
	"slices"
	"strings"
)

// A headline is a whole run in one line. Schedulers show it as the reason why a node
// was drained, so for each kind of trouble it names the first culprit and its cause.
type headline struct {
	view
	sentences []string
}

func (v view) headline() (string, tone) {
	h := &headline{view: v}
	h.devices()
	h.verdicts()
	h.logicalLinks()
	h.changes()
	h.concerns()
	if v.Passed() {
		return strings.Join(h.sentences, " "), good
	}
	return strings.Join(h.sentences, " "), bad
}

func (h *headline) say(format string, args ...any) {
	h.sentences = append(h.sentences, fmt.Sprintf(format, args...))
}

// devices comes first, as a missing device matters most and a reason may be cut short.
func (h *headline) devices() {
	switch missing := h.missing(); {
	case len(missing) == 1:
		h.say("%s.", missing[0].absence())
	case len(missing) > 1:
		var list []string
		for _, d := range missing {
			list = append(list, strings.TrimSpace(fmt.Sprint(d.Index, " ", bracketed(d.PCIAddress))))
		}
		h.say("%d devices of the baseline are missing: %s.", len(missing), strings.Join(list, ", "))
	}
	for _, lost := range h.LostDevices() {
		h.say("Could not check %s.", printable(lost))
	}
}

func bracketed(text string) string {
	if text == "" {
		return ""
	}
	return "(" + printable(text) + ")"
}

func (h *headline) verdicts() {
	if h.Interrupted {
		h.say("Interrupted after %d of %d links.", len(h.links), len(h.Paths()))
	}
	switch failures := h.Failures(); {
	case len(failures) > 0:
		h.culprits(failures)
	case h.Interrupted:
		h.say("No link failed so far.")
	case len(h.Devices) == 0:
		h.say("No device is left to check.")
	case len(h.Links) == 0:
		h.say("Both host links moved the right bytes. One device has no peer links.")
	default:
		h.say("All %d peer links and %d host links moved the right bytes.", len(h.Links), len(h.HostLinks))
	}
}

// culprits names the devices that failures are put down to, and one link that failed by itself.
func (h *headline) culprits(failures []*Link) {
	var devices []Endpoint
	for _, l := range failures {
		if l.Culprit != nil && !slices.Contains(devices, *l.Culprit) {
			devices = append(devices, *l.Culprit)
			if len(devices) == 1 {
				h.say("The fault is in %v. %s", h.Device(*l.Culprit).Identity(), l.failure())
			}
		}
	}
	if len(devices) > 1 {
		h.say("It is also in %s.", deviceNames(devices[1:]))
	}
	h.say("%d of %s failed: %s.", len(failures), Count(len(h.links), "link"), names(paths(failures)))
	if i := slices.IndexFunc(failures, func(l *Link) bool { return l.Culprit == nil }); i >= 0 {
		h.say("%s", failures[i].failure())
	}
}

// failure says in a sentence or two how the link failed.
func (l *Link) failure() string {
	return fmt.Sprintf("%s %s: %s.%s", l.Name(), l.Verdict, printable(l.Detail), l.dataFlow())
}

// dataFlow is a sentence, after a space, that says in which direction the data is bad.
// It is empty unless one direction is bad and the other sound.
func (l *Link) dataFlow() string {
	bad := l.Path
	if l.Reads.Failed() && l.Writes == OK {
		bad = l.Reverse()
	} else if !l.Writes.Failed() || l.Reads != OK {
		return ""
	}
	return fmt.Sprintf(" Data from %v to %v is bad, and data from %[2]v to %[1]v is sound.", bad.From, bad.To)
}

func (h *headline) logicalLinks() {
	switch unreal := slices.DeleteFunc(slices.Clone(h.Links), func(l Link) bool { return !l.Logical }); {
	case len(unreal) > 0 && len(unreal) == len(h.Links):
		h.say("No real link was measured between devices: they are logical, and share one GPU.")
	case len(unreal) > 0:
		h.say("No real link was measured for the %d that join logical devices of one GPU.", len(unreal))
	}
}

func (h *headline) changes() {
	changes := h.Changes()
	switch {
	case len(changes) > 0:
		var links []Path
		for _, c := range changes {
			links = append(links, c.Path)
		}
		h.say("%s changed since the baseline.", Count(len(changes), "link"))
		h.sharedDevice(links)
		h.say("%s: %s.", changes[0].Name(), changes[0].Detail)
	case h.Baseline != nil:
		h.say("Of %s compared with the baseline, none is over %g%% slower or changed route.", Count(h.Baseline.Compared, "link"), h.Baseline.Tolerance)
	}
}

func (h *headline) concerns() {
	concerns, outcome := h.P2P.concerns(true), "failed the run"
	if len(concerns) == 0 {
		concerns, outcome = h.Concerns, "to look into"
	}
	if len(concerns) == 0 {
		return
	}
	var links []Path
	for _, c := range concerns {
		links = append(links, c.Links...)
	}
	h.say("%s %s.", Count(len(concerns), "concern"), outcome)
	h.sharedDevice(links)
	h.say("%v.", concerns[0])
}

// sharedDevice names the device that all the links have at one end, if there is just one such.
func (h *headline) sharedDevice(links []Path) {
	if len(links) == 0 {
		return
	}
	shared := slices.DeleteFunc(links[0].Devices(), func(d Endpoint) bool {
		return slices.ContainsFunc(links, func(p Path) bool { return !p.Joins(d) })
	})
	if len(shared) == 1 && len(links) > 1 {
		h.say("All are links of %v.", h.Device(shared[0]).Identity())
	}
}
