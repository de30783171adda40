package gpu

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// Library is one loaded driver. Only its poller and Exit change once it has started.
type Library struct {
	Functions
	Constants
	// Release is the library's version, or 0 if it would not tell.
	Release Version
	// Exit tells when the library's exit handlers have run.
	Exit ffi.Exit

	vendor  *Vendor
	backend Backend
	rules   Rules
	missing map[driver.Capability]string // why no device has each
	devices []*device                    // by ordinal; nil for one that is lost
	lost    []string                     // says why of each such
	poller  poller

	reservations reservations

	once sync.Once
	err  error
}

// load starts a library the first time, and gives the same answer ever after.
func (v *Vendor) load(handle ffi.Library) (*Library, error) {
	entry, _ := v.loaded.LoadOrStore(handle, &Library{vendor: v})
	l := entry.(*Library)
	l.once.Do(func() { l.err = l.start(handle) })
	return l, l.err
}

func (l *Library) start(handle ffi.Library) error {
	l.poller.arrival = make(chan struct{}, 1)
	l.backend = l.vendor.NewBackend(l)
	l.missing = map[driver.Capability]string{driver.CapabilityQueueCancel: l.vendor.Platform + " cannot stop submitted work"}
	symbols := l.backend.Symbols(&l.Functions)
	if err := l.readVersion(handle, symbols); err != nil {
		return err
	}
	if err := l.resolve(handle, symbols); err != nil {
		return err
	}
	l.backend.SetConstants(&l.Constants, l.Release)
	l.rules = l.backend.Rules()
	maps.Copy(l.missing, l.rules.Lacks)
	defer l.Exit.Watch() // after the handlers that the library registers as it starts
	return l.findDevices()
}

func (l *Library) readVersion(handle ffi.Library, symbols []Symbol) error {
	i := slices.IndexFunc(symbols, func(s Symbol) bool { return s.Proc == &l.VersionProc })
	if err := l.resolve(handle, symbols[i:i+1]); err != nil {
		return err
	}
	number, status := l.Version(ffi.Direct{})
	if !status.OK() {
		return l.failAs(driver.ErrUninitialized, status)
	}
	l.Release = l.vendor.Decode(int(number))
	if l.Release < l.vendor.Oldest {
		return driver.Errorf(driver.ErrUnsupportedVersion, "%s %v is older than %v", l.vendor.Platform, l.Release, l.vendor.Oldest)
	}
	return nil
}

// resolve gives each function the first of its symbols that suits the version and exists.
func (l *Library) resolve(handle ffi.Library, symbols []Symbol) error {
	for _, s := range symbols {
		if !s.Proc.Found() && s.Versions.Contain(l.Release) {
			*s.Proc = handle.Find(s.Name)
		}
	}
	var required []string
	for _, s := range symbols {
		switch {
		case s.Proc.Found():
		case s.Capability != 0 && l.Release < s.Versions.Since:
			l.missing[s.Capability] = fmt.Sprintf("%s needs %s %v or later", s.Name, l.vendor.Platform, s.Versions.Since)
		case s.Capability != 0:
			l.missing[s.Capability] = "the library lacks " + s.Name
		case !s.Optional && s.Versions.Contain(l.Release):
			required = append(required, s.Name)
		}
	}
	if required != nil {
		return driver.Errorf(driver.ErrSymbolNotFound, "the library lacks %s", strings.Join(required, ", "))
	}
	return nil
}

func (l *Library) findDevices() error {
	on := l.rules.Anywhere
	started := l.Init(on, 0)
	// Some HIP releases admit that there is no device only when asked to count.
	count, counted := l.DeviceCount(on)
	switch {
	case started.Code == l.NoDevice:
		return l.Fail(started)
	case counted.Code == l.NoDevice:
		return l.Fail(counted)
	case !started.OK():
		return l.failAs(driver.ErrUninitialized, started)
	case !counted.OK():
		return l.failAs(driver.ErrUninitialized, counted)
	case count <= 0:
		return driver.Errorf(driver.ErrDeviceNotFound, "the driver counts no device")
	}
	var first error
	for ordinal := range count {
		d, err := l.describe(ordinal)
		if err != nil {
			first = cmp.Or(first, within(fmt.Sprintf("device %d", ordinal), err))
			d, l.lost = nil, append(l.lost, fmt.Sprintf("device %d: %v%s", ordinal, err, l.whereIs(ordinal)))
		}
		l.devices = append(l.devices, d)
	}
	if len(l.lost) == len(l.devices) {
		return first
	}
	return nil
}
