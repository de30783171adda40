package replay

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/settings"
	"github.com/urgo-project/urgo/ur/driver"
)

var recordings = flag.String("recordings", "testdata", "the folder that record.py wrote")

// adapter returns a simulated H100 that follows URGO_SANITIZE.
func adapter(t *testing.T) driver.Adapter {
	t.Helper()
	selection, err := settings.Resolve(settings.Selection{Adapter: settings.Null})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return selection.Adapters(null.Devices(1))[0]
}

// A tally counts a framework's kernels. One that was launched twice counts once, by its worse launch.
type tally struct {
	distances   map[string]float64 // by PTX and name; failed for one that did not agree
	machineCode map[string]bool
}

const failed = 2

func (y tally) String() string {
	var agree, exact int
	var worst float64
	for _, d := range y.distances {
		if d == 0 {
			exact++
		}
		if d != failed {
			agree, worst = agree+1, max(worst, d)
		}
	}
	return fmt.Sprintf("%d of %d kernels agree, %d bit for bit, the worst at %.0f %% of its tolerance; %d more came as machine code",
		agree, len(y.distances), exact, 100*worst, len(y.machineCode))
}

func TestRecordings(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(*recordings, "*.zip"))
	NewWithT(t).Expect(paths).NotTo(BeEmpty())
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".zip"), func(t *testing.T) {
			g := NewWithT(t)
			launches, err := Read(path)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(launches).NotTo(BeEmpty())
			y := tally{map[string]float64{}, map[string]bool{}}
			for _, l := range launches {
				if l.PTX.Name == "" {
					y.machineCode[l.Kernel] = true
					continue
				}
				t.Run(l.Program, func(t *testing.T) {
					distance, err := l.Replay(t.Context(), adapter(t))
					if err != nil {
						distance = failed
					}
					key := l.PTX.Name + l.Kernel
					y.distances[key] = max(y.distances[key], distance)
					NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%.60s in blobs/%s", l.Kernel, l.PTX.Name)
				})
			}
			t.Log(y)
		})
	}
}
