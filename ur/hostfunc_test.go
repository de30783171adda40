package ur_test

import (
	"context"
	"runtime/pprof"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func TestBlockedHostFunctionsTakeNoThreads(t *testing.T) {
	const queues = 500
	rt := Must(ur.Open(null.New(null.Devices(1))))
	defer rt.Close()
	d := rt.Devices()[0]
	c, threads := Must(rt.NewContext(d)), pprof.Lookup("threadcreate")
	before := threads.Count()
	var running sync.WaitGroup
	for range queues {
		running.Add(1)
		Check(Must(c.NewQueue(d)).CallHost(func(ctx context.Context) error {
			running.Done()
			<-ctx.Done()
			return nil
		}))
	}
	running.Wait()
	made := threads.Count() - before
	NewWithT(t).Expect(made).To(BeNumerically("<=", queues/2), "%d functions that block have made %d threads", queues, made)
}
