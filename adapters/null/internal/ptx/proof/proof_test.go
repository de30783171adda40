package proof

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func goldens() *Goldens { return Must(Decode(Must(os.ReadFile("goldens.zst")))) }

func open(t *testing.T, ptx []byte, options ...null.Option) *Rig {
	t.Helper()
	rig, err := Open(null.New(append(options, null.Devices(1))...), ptx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := rig.Close(); err != nil {
			t.Error(err)
		}
	})
	return rig
}

func simulate(t *testing.T, rig *Rig, c *Case) ([]byte, error) {
	if !c.Prints {
		return rig.Run(t.Context(), c)
	}
	file, original := Must(os.Create(filepath.Join(t.TempDir(), "stdout"))), os.Stdout
	defer file.Close()
	os.Stdout = file
	_, err := rig.Run(t.Context(), c)
	os.Stdout = original
	return Must(os.ReadFile(file.Name())), err
}

func checkSuite(t *testing.T, g *Goldens, suite Suite, options ...null.Option) {
	t.Run(suite.Name, func(t *testing.T) {
		rig := open(t, suite.PTX, options...)
		for _, c := range suite.Cases {
			output, err := simulate(t, rig, &c)
			if err == nil {
				err = g.Check(&c, output)
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
}

func TestInstructionsMatchTheGPU(t *testing.T) {
	g := goldens()
	for _, suite := range append(Probes(), Exercises()...) {
		checkSuite(t, g, suite)
	}
}

func TestSamplesMatchTheGPU(t *testing.T) {
	g, suites := goldens(), Must(Samples())
	if len(suites) != 4 || len(suites[0].Cases) < 40 {
		t.Fatalf("only %d builds of the samples", len(suites))
	}
	for _, suite := range suites {
		checkSuite(t, g, suite)
	}
}

// noFindings turns the sanitizer on, and fails the test with whatever it finds.
func noFindings(t *testing.T) null.Option { return null.SanitizeWarn(failing{t}) }

type failing struct{ t *testing.T }

func (f failing) Write(finding []byte) (int, error) {
	f.t.Errorf("%s", finding)
	return len(finding), nil
}

func TestSamplesHaveNoFindingAndTheSameResultsWhenSanitized(t *testing.T) {
	g := goldens()
	for _, suite := range Must(Samples()) {
		checkSuite(t, g, suite, noFindings(t))
	}
}

func TestGoldensComeFromAGPUAndAreAllUsed(t *testing.T) {
	g, cases := goldens(), len(Must(SampleCases()))
	for _, suite := range append(Probes(), Exercises()...) {
		cases += len(suite.Cases)
	}
	t.Logf("%d results from %s, driver %s, by: %s", len(g.Results), g.Device, g.Driver, g.Command)
	if len(g.Results) != cases || !strings.HasPrefix(g.Device, "NVIDIA") {
		t.Errorf("%d results from %q, for %d cases", len(g.Results), g.Device, cases)
	}
}

func TestCheckNoticesAWrongResultAndAStaleOne(t *testing.T) {
	g, cases := goldens(), Must(SampleCases())
	for _, suite := range append(Probes(), Exercises()...) {
		cases = append(cases, suite.Cases...)
	}
	for _, c := range cases {
		if c.abridged {
			continue
		}
		i, _ := g.find(&c)
		right := g.Results[i].Output
		wrong := bytes.Clone(right)
		if c.probe != nil && c.probe.bound != nil {
			format, _ := c.probe.result.format()
			for bit := format.Fraction() - 4; bit < 8*len(wrong); bit += format.Width() {
				wrong[bit/8] ^= 1 << (bit % 8)
			}
		} else {
			wrong[len(wrong)-1] ^= 1
		}
		if g.Check(&c, right) != nil || g.Check(&c, wrong) == nil {
			t.Errorf("%s: the check does not tell right from wrong", c.Name)
		}
		if c.source += " "; g.Check(&c, right) == nil {
			t.Errorf("%s: the check misses a changed kernel", c.Name)
		}
	}
}

func TestAnAbridgedGoldenCoversEveryByte(t *testing.T) {
	g, suite := goldens(), Exercises()[0]
	c := &suite.Cases[0]
	output := Must(open(t, suite.PTX).Run(t.Context(), c))
	for _, at := range []int{0, len(output) / 2, len(output) - 1} {
		wrong := bytes.Clone(output)
		if wrong[at] ^= 1; g.Check(c, wrong) == nil {
			t.Errorf("the check misses a wrong bit in byte %d of %d", at, len(output))
		}
	}
	if c.source += " "; g.Check(c, output) == nil {
		t.Error("the check misses a changed kernel")
	}
}
