package standin_test

import (
	"testing"

	"github.com/urgo-project/urgo/internal/standin"
)

func TestEveryVersionRunsKernelsAndFreesAll(t *testing.T) {
	each(t, standin.Versions(), func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		s, x := d.stream(), d.upload(1, 2, 3, 4)
		d.launch(d.kernel("reverse_groups"), s, 4, x)
		d.ok("StreamSynchronize", s)
		d.wantWords(x, 4, 3, 2, 1)

		contexts := pick[int64](d, 1, 0)
		equal(t, "live", d.Live(), standin.Live{Contexts: contexts, Streams: 1, Modules: 1, Regions: 1, Bytes: 16})
		d.ok("cuMemFree_v2|hipFree", x)
		d.ok("StreamDestroy", s)
		equal(t, "live", d.Live(), standin.Live{Contexts: contexts, Modules: 1})
	})
}
