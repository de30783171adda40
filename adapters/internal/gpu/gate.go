package gpu

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A gate keeps queries of a stream apart from submissions to it. A submission to
// a full CUDA stream blocks, and so does any query of that stream meanwhile. With
// the gate, a query that meets a submission answers "busy" without the driver, and
// a submission that meets a query waits the moment that the query takes.
//
// Each side announces itself and then looks for the other, so at least one of two
// that come at once sees the other. Submissions do not exclude each other, nor do queries.
type gate struct {
	// state has the submissions under way in its low half and the count of ended
	// ones in its high half, so that one atomic step updates both.
	state   atomic.Uint64
	queries atomic.Int32
	loans   atomic.Int32 // the submissions under way that are other code's, and may be many commands
}

const oneCommand = 1 << 32

// enter and leave surround a submission.
func (g *gate) enter() {
	g.shut()
	g.letQueriesEnd()
}

func (g *gate) letQueriesEnd() {
	if g.queries.Load() != 0 {
		g.awaitQueries()
	}
}

func (g *gate) leave() { g.state.Add(oneCommand - 1) }

// awaitQueries is brief, unless other code has filled the stream and so blocks a query.
func (g *gate) awaitQueries() {
	for start := time.Now(); g.queries.Load() != 0; {
		if time.Since(start) < yieldTime {
			runtime.Gosched()
		} else {
			time.Sleep(sleepTime)
		}
	}
}

// shut makes queries answer "busy" until reopen. If it reports that the caller is alone, it tells
// nobody else so until that one has left.
func (g *gate) shut() (alone bool) { return uint32(g.state.Add(1)) == 1 }

func (g *gate) reopen() { g.state.Add(^uint64(0)) }

func (g *gate) isShut() bool { return uint32(g.state.Load()) != 0 }

// count notes a command that cannot fill the stream, and so did not enter.
func (g *gate) count() { g.state.Add(oneCommand) }

// commands returns a number that changes whenever a submission ends.
func (g *gate) commands() uint32 { return uint32(g.state.Load() / oneCommand) }

// beginQuery reports whether the driver may be asked. If so, endQuery must follow.
func (g *gate) beginQuery() bool {
	if g.isShut() { // without this, a stream of queries could keep a submission waiting
		return false
	}
	g.queries.Add(1)
	if g.isShut() {
		g.endQuery()
		return false
	}
	return true
}

func (g *gate) endQuery() { g.queries.Add(-1) }
