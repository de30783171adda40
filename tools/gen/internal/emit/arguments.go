package emit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

// This file works out conformance/arguments_gen.go. For each check of each call it writes a call
// that breaks that check and passes the earlier ones. The valid arguments come from s, which is
// the hand-written type samples of package conformance.

// sampleSize is the length of the conformance suite's sample memory and bytes.
const sampleSize = 64

// trial is one call that the conformance suite makes, expecting it to fail.
type trial struct {
	Call       *api.Call
	Argument   string
	Problem    string
	Result     string
	Expression string // Go that makes the call with samples s and yields its error
	TwoDevices bool
}

// Topic names the file that has the call, from which the spec gets its labels.
func (t trial) Topic() string { return strings.TrimSuffix(filepath.Base(t.Call.File), ".yml") }

// invalidCalls breaks each check of each call in turn.
func invalidCalls(spec *api.Spec) (trials []trial) {
	for _, call := range spec.Calls() {
		m := method{call}
		add := func(name, problem, result, value string) {
			t := newTrial(m, name, value)
			t.Argument, t.Problem, t.Result = name, problem, result
			if name == m.Self() {
				t.Argument = m.Noun()
			}
			trials = append(trials, t)
		}
		handle := func(name string, o *api.Object, states ...string) {
			add(name, "nil", api.InvalidNullHandle, nilHandle(o))
			for _, state := range states {
				add(name, state, o.Invalid, handleSample(o, state))
			}
		}
		handle(m.Self(), call.Object, "closed")
		if call.Waits {
			add("ctx", "nil", api.InvalidNullPointer, "nil")
		}
		for _, p := range call.Params {
			switch p.Type.Kind {
			case api.KindObject:
				handle(p.Name, p.Type.Object, "closed", "foreign")
			case api.KindEnum:
				add(p.Name, "out of range", api.InvalidEnumeration, "-1")
			}
			for _, check := range p.Checks {
				problem, value := violation(m, p, check)
				add(p.Name, problem, check.Error, value)
			}
		}
	}
	return trials
}

// gatedCalls makes each call that needs a capability, with valid arguments.
func gatedCalls(spec *api.Spec) (trials []trial) {
	for _, call := range spec.Calls() {
		if call.Needs != nil {
			trials = append(trials, newTrial(method{call}, "", ""))
		}
	}
	return trials
}

// newTrial gives the named argument a value, and every other a valid sample.
func newTrial(m method, name, value string) trial {
	receiver := handleSample(m.Object, "valid")
	// Once the broken argument is reached the call fails, so the arguments after it need not be valid.
	reached := name == m.Self() || name == "ctx"
	if name == m.Self() {
		receiver = value
	}
	var args []string
	if name == "ctx" {
		args = append(args, value)
	} else if m.Waits {
		args = append(args, "s.ctx")
	}
	t := trial{Call: m.Call}
	for _, p := range m.Params {
		arg := sample(p)
		if p.Type.Is("native") && len(m.Returns) > 0 {
			arg = "s.native" + m.Returns[0].Type.Name + "()" // A driver would crash on a handle of another type.
		}
		if better := cmp.Or(gatedSamples[p.Name], gatedSamples[p.Type.Name]); better != "" && name == "" {
			arg = better
		} else if p.Name == name {
			arg, reached = value, true
		} else if !reached && findCheck(p, api.RuleDiffers) != nil {
			arg, t.TwoDevices = "s.other"+p.Type.Name+"()", p.Type.Name == "Device"
		}
		if p.Type.List && !p.Type.Variadic {
			arg = qualify(p.Type) + "{" + arg + "}"
		}
		if arg != "" {
			args = append(args, arg)
		}
	}
	t.Expression = fmt.Sprintf("%s.%s(%s)", receiver, m.Method, strings.Join(args, ", "))
	if len(m.Returns) > 0 {
		t.Expression = "outcome(" + t.Expression + ")"
	}
	return t
}

// qualify spells a list type from outside package ur.
func qualify(t api.Type) string {
	if t.Kind == api.KindBuiltin {
		return publicType(t)
	}
	return strings.Replace(publicType(t), t.Name, "ur."+t.Name, 1)
}

func nilHandle(o *api.Object) string {
	if o.DriverType != "" {
		return "(ur." + o.Name + "{})"
	}
	return "(*ur." + o.Name + ")(nil)"
}

// handleSample is the Go that asks the suite for a handle that is "valid", "closed" or "foreign".
func handleSample(o *api.Object, state string) string {
	return "s." + gofile.Unexported(o.Name) + "(" + state + ")"
}

func findCheck(p *api.Value, rule string) *api.Check {
	for _, check := range p.Checks {
		if check.Rule == rule {
			return check
		}
	}
	return nil
}

// builtinSamples has the built-in types for which the sample is not 1.
var builtinSamples = map[string]string{
	"bool": "false", "bytes": fmt.Sprintf("make([]byte, %d)", sampleSize), "dims": "[3]int{1, 1, 1}",
	"file": "s.file()", "int": strconv.Itoa(sampleSize), "string": `"sample"`, "uuid": "ur.UUID{}",
}

// gatedSamples are for the calls that test a capability. Such a call must get past its hand-written
// checks too, which come first and which the plain samples would fail. A key is a parameter's name or type.
var gatedSamples = map[string]string{"bytes": "s.pages()", "IPCHandle": "s.ipcHandle()", "HostFunc": "s.hostFunc()", "NativeFunc": "s.nativeFunc()", "counter": "s.counter()", "eventHandle": "s.eventHandle()"}

// sample is a value, or for a list one element, that passes the checks of p.
func sample(p *api.Value) string {
	t := p.Type
	if check := findCheck(p, api.RuleKind); check != nil {
		return "s.memoryOf(ur.Memory" + check.Kind + ")"
	}
	if check := findCheck(p, api.RuleMin); check != nil {
		return strconv.Itoa(max(*check.Value, sampleSize))
	}
	switch {
	case t.Key != "", t.Kind == api.KindOpaque && strings.HasSuffix(t.Name, "Func"):
		return "nil"
	case t.List && len(p.Checks) == 0:
		return ""
	case t.Kind == api.KindObject:
		return handleSample(t.Object, "valid")
	case t.Enum != nil:
		return "ur." + t.Enum.Prefix + t.Enum.Values[0].Name
	case t.Kind == api.KindEnum:
		return "ur." + t.Name + "Values()[0]"
	case t.Kind == api.KindBuiltin:
		return cmp.Or(builtinSamples[t.Name], "1")
	}
	return "ur." + t.Name + "{}"
}

// violation is a value of p that breaks the check and passes those before it.
func violation(m method, p *api.Value, check *api.Check) (problem, value string) {
	sized := func(n int) string {
		if p.Type.Is("Memory") {
			return fmt.Sprintf("%s.Slice(0, %d)", sample(p), n)
		}
		return fmt.Sprintf("make([]byte, %d)", n)
	}
	switch check.Rule {
	case api.RuleMin:
		return "too small", strconv.Itoa(*check.Value - 1)
	case api.RuleNotZero:
		if p.Type.Is("file") {
			return "nil", "nil"
		}
		return "zero", "0"
	case api.RuleSameSize:
		return "of another size", sized(sampleSize - 1)
	case api.RuleDivides:
		return "of a size that does not divide", sized(sampleSize - 1)
	case api.RuleKind:
		if check.Kind == "Device" {
			return "of another kind", "s.memoryOf(ur.MemoryHost)"
		}
		return "of another kind", "s.memoryOf(ur.MemoryDevice)"
	case api.RuleDiffers:
		return "the same " + m.Noun(), sample(p)
	case api.RuleUnique:
		return "repeated", sample(p) + ", " + sample(p)
	}
	switch {
	case p.Type.List:
		return "empty", ""
	case p.Type.Is("string"):
		return "empty", `""`
	}
	return "empty", sized(0)
}
