package adapter

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/settings"
	"github.com/urgo-project/urgo/ur"
)

// An adapter is one shim, from its first urAdapterGet to its last release.
type adapter struct {
	object
	link      *abi.Link
	table     uintptr
	runtime   *ur.Runtime // nil without devices
	platforms []*platform
	devices   []*device // by their index in the runtime
}

type platform struct {
	object
	backend backend
	info    ur.PlatformInfo
	driver  ur.AdapterInfo
	devices []*device
}

func open(link *abi.Link) error {
	if link.Stamp != abi.Stamp {
		return fail(abi.ErrUnsupportedVersion, "the libraries come from different builds; copy all three again")
	}
	a := &adapter{link: link, table: link.Table}
	link.Adapter = a.publish(a, abi.KindAdapter)
	// An error would hide the devices of every other adapter too.
	if err := a.findDevices(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", a.title(), err)
	}
	return nil
}

// findDevices keeps quiet about a vendor that the machine does not have, unless it was asked for.
func (a *adapter) findDevices() error {
	tracer := settings.Tracer(os.Stderr)
	a.link.Trace = tracer != nil
	own, single := backends[a.link.Backend]
	selection, err := settings.Resolve(settings.Selection{})
	asked := selection.Adapter != ""
	switch {
	case err != nil && own.id == abi.BackendHIP:
		return nil // the CUDA library beside it says the same
	case err != nil:
		return err
	case !asked:
		selection.Adapter = own.name // empty for every vendor
	case single && backendOf(selection.Adapter) != own:
		return nil
	}
	if a.runtime, err = (ur.Config{Tracer: tracer}).Open(selection.Adapters()...); err != nil {
		if absent := errors.Is(err, ur.ErrLibraryNotFound) || errors.Is(err, ur.ErrDeviceNotFound); absent && !asked && tracer == nil {
			return nil
		}
		return err
	}
	for _, found := range a.runtime.Platforms() {
		p := &platform{info: found.Info(), driver: found.Adapter().Info()}
		p.backend = backendOf(p.driver.Name)
		a.publish(p, abi.KindPlatform)
		for _, impl := range found.Devices() {
			d := &device{impl: impl, platform: p, info: impl.Info()}
			a.publish(d, abi.KindDevice)
			d.properties = d.describe()
			maps.Copy(d.properties, d.describeLater())
			p.devices = append(p.devices, d)
		}
		a.platforms, a.devices = append(a.platforms, p), append(a.devices, p.devices...)
	}
	return nil
}

func (a *adapter) end() (err error) {
	for _, d := range a.devices {
		err = errors.Join(err, release(d))
	}
	for _, p := range a.platforms {
		err = errors.Join(err, release(p))
	}
	if a.runtime == nil {
		return err
	}
	return errors.Join(err, a.runtime.Close())
}

func adapterGetInfo(a *adapter, property abi.AdapterInfo) (any, error) {
	return choose(property, map[abi.AdapterInfo]any{
		abi.AdapterInfoBackend:        a.backendID(),
		abi.AdapterInfoReferenceCount: a.references(),
		abi.AdapterInfoVersion:        1,
	})
}

func platformGet(a *adapter, out []abi.Handle, count *uint32) error {
	return list(a.platforms, out, count)
}

func platformGetInfo(p *platform, property abi.PlatformInfo) (any, error) {
	return choose(property, map[abi.PlatformInfo]any{
		abi.PlatformInfoName:       "urgo " + strings.TrimPrefix(p.info.Name, "urgo "),
		abi.PlatformInfoVendorName: p.info.Vendor,
		abi.PlatformInfoVersion:    p.version(),
		abi.PlatformInfoExtensions: "",
		abi.PlatformInfoProfile:    profile,
		abi.PlatformInfoBackend:    p.backend.id,
		abi.PlatformInfoAdapter:    p.adapter.handle(),
	})
}

const profile = "FULL_PROFILE"

func (p *platform) version() string {
	if p.driver.Simulated {
		return "simulated"
	}
	return strings.ToUpper(p.driver.Name) + " " + p.driver.Version
}

func platformGetAPIVersion(p *platform, out *abi.APIVersion) error {
	*out = p.adapter.link.Version
	return nil
}

// platformGetBackendOption has no option to give, since images come compiled.
func platformGetBackendOption(p *platform, option string, out *abi.Text) error {
	if !slices.Contains([]string{"", "-O0", "-O1", "-O2", "-O3"}, option) {
		return fail(abi.ErrInvalidValue, "%q is not an option of the frontend", option)
	}
	*out = p.adapter.link.NoText
	return nil
}
