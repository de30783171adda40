//go:build linux

package selftest

import (
	"sync"
	"time"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/conformance"
	"github.com/urgo-project/urgo/conformance/internal/nulltest"
	"github.com/urgo-project/urgo/internal/wrap"
	"github.com/urgo-project/urgo/ur/driver"
)

// The wrappers in this file are the kit's, and know their machine. A wrong adapter embeds one of
// them and overrides a method or two.

// flaw puts a wrong type in the place of one wrapper.
type flaw struct {
	wrap     func(wrapper any) any
	options  []null.Option
	patience time.Duration
}

// slow marks a flaw that shows only when the suite gives up waiting.
func (f flaw) slow() flaw {
	f.patience = 300 * time.Millisecond
	return f
}

// in makes the flaw of a type that embeds the wrapper W and nothing else.
func in[W, T any](embed func(W) T, options ...null.Option) flaw {
	return flaw{options: options, wrap: func(wrapper any) any {
		if w, ok := wrapper.(W); ok {
			return embed(w)
		}
		return wrapper
	}}
}

func inDevice[T ~struct{ device }](options ...null.Option) flaw {
	return in(func(w device) T { return T{w} }, options...)
}

func inQueue[T ~struct{ queue }]() flaw { return in(func(w queue) T { return T{w} }) }

func inEvent[T ~struct{ event }]() flaw { return in(func(w event) T { return T{w} }) }

func inPhysical[T ~struct{ physical }]() flaw { return in(func(w physical) T { return T{w} }) }

func inGraph[T ~struct{ graph }]() flaw { return in(func(w graph) T { return T{w} }) }

func inProgram[T ~struct{ program }]() flaw { return in(func(w program) T { return T{w} }) }

func inKernel[T ~struct{ kernel }]() flaw { return in(func(w kernel) T { return T{w} }) }

func inTurn[T ~struct{ turn }]() flaw { return in(func(w turn) T { return T{w} }) }

func (f flaw) config() conformance.Config {
	return conformance.Config{
		Adapter:  func() driver.Adapter { return newMachine(f) },
		Leaks:    nulltest.Leaks,
		Patience: f.patience,
	}
}

type machine struct {
	*null.Adapter
	layer  wrap.Layer
	queues sync.Map // the open ones, for flaws that wait for them

	peerCopy driver.Event // marks the latest copy of a sharedPeerStream
}

func (m *machine) Open() ([]driver.Platform, error) { return m.layer.WrapAdapter(m.Adapter).Open() }

func newMachine(f flaw) *machine {
	m := &machine{Adapter: null.New(f.options...)}
	m.layer = wrap.Layer{
		Device:   func(d wrap.Device) driver.Device { return flawed[driver.Device](f, device{d, m}) },
		Event:    func(e wrap.Event) driver.Event { return flawed[driver.Event](f, event{e}) },
		Graph:    func(g wrap.Graph) driver.Graph { return flawed[driver.Graph](f, graph{g}) },
		Program:  func(p wrap.Program) driver.Program { return flawed[driver.Program](f, program{p}) },
		Kernel:   func(k wrap.Kernel) driver.Kernel { return flawed[driver.Kernel](f, kernel{k}) },
		HostTurn: func(t wrap.HostTurn) driver.HostTurn { return flawed[driver.HostTurn](f, turn{t}) },
		PhysicalMemory: func(p wrap.PhysicalMemory) driver.PhysicalMemory {
			return flawed[driver.PhysicalMemory](f, physical{p})
		},
		Queue: func(q wrap.Queue) driver.Queue {
			m.queues.Store(q.Inner, nil)
			return flawed[driver.Queue](f, queue{q, device{q.Maker(), m}})
		},
	}
	return m
}

// flawed returns a wrapper with the flaw in it.
func flawed[T any](f flaw, wrapper T) T {
	if f.wrap == nil {
		return wrapper
	}
	return f.wrap(wrapper).(T)
}

type device struct {
	wrap.Device
	m *machine
}

type queue struct {
	wrap.Queue
	d device
}

func (q queue) Close() error {
	q.d.m.queues.Delete(q.Inner)
	return q.Queue.Close()
}

type (
	event    struct{ wrap.Event }
	physical struct{ wrap.PhysicalMemory }
	graph    struct{ wrap.Graph }
	program  struct{ wrap.Program }
	kernel   struct{ wrap.Kernel }
	turn     struct{ wrap.HostTurn }
)
