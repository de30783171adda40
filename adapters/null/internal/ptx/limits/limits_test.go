package limits

import (
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCountsRefuseBeforeTheWork(t *testing.T) {
	for _, in := range foreseen {
		t.Run(in.name, func(t *testing.T) {
			c, data := newContext(t), in.make()
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			refuse(t, c, data, in.words)
			runtime.ReadMemStats(&after)
			used, copied := after.TotalAlloc-before.TotalAlloc, uint64(len(data))
			NewWithT(t).Expect(used).To(BeNumerically("<=", copied+1<<20), "refusing %d bytes allocated %d", copied, used)
		})
	}
}
