package proof

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func goldens() *Goldens { return Must(Decode(Must(os.ReadFile("goldens.zst")))) }

func open(t *testing.T, ptx []byte, options ...null.Option) *Rig {
	t.Helper()
	g := NewWithT(t)
	rig, err := Open(null.New(append(options, null.Devices(1))...), ptx)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		g.Expect(rig.Close()).To(Succeed())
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
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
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
	NewWithT(t).Expect(suites).To(HaveLen(4))
	NewWithT(t).Expect(len(suites[0].Cases)).To(BeNumerically(">=", 40))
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
	NewWithT(t).Expect(g.Results).To(HaveLen(cases))
	NewWithT(t).Expect(g.Device).To(HavePrefix("NVIDIA"))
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
		NewWithT(t).Expect(g.Check(&c, right)).To(Succeed(), c.Name)
		NewWithT(t).Expect(g.Check(&c, wrong)).To(HaveOccurred(), c.Name)
		c.source += " "
		NewWithT(t).Expect(g.Check(&c, right)).To(HaveOccurred(), "%s: the check misses a changed kernel", c.Name)
	}
}

func TestAnAbridgedGoldenCoversEveryByte(t *testing.T) {
	g, suite := goldens(), Exercises()[0]
	c := &suite.Cases[0]
	output := Must(open(t, suite.PTX).Run(t.Context(), c))
	for _, at := range []int{0, len(output) / 2, len(output) - 1} {
		wrong := bytes.Clone(output)
		wrong[at] ^= 1
		NewWithT(t).Expect(g.Check(c, wrong)).To(HaveOccurred(), "the check misses a wrong bit in byte %d of %d", at, len(output))
	}
	c.source += " "
	NewWithT(t).Expect(g.Check(c, output)).To(HaveOccurred(), "the check misses a changed kernel")
}
