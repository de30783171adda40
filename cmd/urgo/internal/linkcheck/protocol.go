package linkcheck

import (
	"time"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

// The checker and its worker exchange these as lines of JSON. Both are the same program.

type step string

const (
	describe   step = "describe"   // open the drivers, and give Machine
	start      step = "start"      // start the device of Path, and give Free
	claim      step = "claim"      // give the driver's Claim for Path
	connect    step = "connect"    // open Path on Route, and give the Route that it got
	verify     step = "verify"     // do Task on Size bytes; several can run at once
	measure    step = "measure"    // time Task's mechanism Repeats times on Size bytes within Time, and give Speeds
	disconnect step = "disconnect" // undo connect
	atOnce     step = "at once"    // measure copies on all of Paths together, and give Each
	offer      step = "offer"      // export Size bytes of the memory at the far end of Path, and give Handle
	borrow     step = "borrow"     // in another worker: open Handle at the near end, read it and overwrite it
	withdraw   step = "withdraw"   // verify what the borrower wrote, and undo offer
)

// A task is one check of a peer link.
type task struct {
	Mechanism report.Mechanism
	Memory    report.Memory
	// Reads is true if the data goes from the peer to the working device.
	Reads bool
}

// tasks holds them all. Copies go both ways, and so are two tasks for one [report.Check].
var tasks = func() (all []task) {
	for _, mechanism := range report.Mechanisms() {
		for _, memory := range report.Memories() {
			all = append(all, task{mechanism, memory, mechanism == report.Load})
			if mechanism == report.Copy {
				all = append(all, task{mechanism, memory, true})
			}
		}
	}
	return all
}()

// The two directions of a link's data, as a finding names them.
const (
	reading = "reading from the peer"
	writing = "writing to the peer"
)

func (t task) direction() string {
	if t.Reads {
		return reading
	}
	return writing
}

func (t task) readsByCopy() bool { return t.Mechanism == report.Copy && t.Reads }

type request struct {
	ID    int
	Step  step
	Path  report.Path
	Paths []report.Path
	Route ur.Route `json:",omitzero"`
	Task  task
	// NoReadCopies leaves out the measurement that copies from the peer.
	NoReadCopies  bool
	Size, Repeats int
	Time          time.Duration
	Handle        ur.IPCHandle
}

// An outcome is how a step ended.
type outcome struct {
	report.Finding
	Symptom symptom
	// Fatal is true if the error has ended all the work on the device.
	Fatal bool
	// BadRead is true if a measurement's wrong data came from the peer by a copy.
	BadRead bool
}

type reply struct {
	ID int
	outcome
	Machine *report.Machine
	Free    int
	Claim   ur.PeerInfo
	Route   ur.Route `json:",omitzero"`
	Speeds  report.Speeds
	Handle  ur.IPCHandle
	// Each has a reply for each of the request's Paths.
	Each []reply
}
