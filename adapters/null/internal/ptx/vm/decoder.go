package vm

import (
	"slices"
	"strings"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
)

// A decoder turns one instruction into steps. Its methods take modifiers and operands off the
// instruction as they understand them, which is what "takes" means in their comments. If any is left
// at the end, the instruction is refused.
type decoder struct {
	*compiler
	origin    *origin
	opcode    string
	modifiers []string
	operands  []syntax.Operand
	steps     []step
	temps     int
	exits     exits
	effects   *effects
	moves     [][2]operand // to and from
}

func (c *compiler) instruction(source *syntax.Instruction) {
	from := &origin{line: source.Line, name: source.Opcode + strings.Join(source.Modifiers, ""), source: source.Source}
	d := &decoder{compiler: c, origin: from, opcode: source.Opcode, modifiers: source.Modifiers, operands: source.Operands}
	d.effects = &effects{straight: true}
	in := instruction{origin: from, effects: d.effects}
	if guard := source.Guard; guard != nil {
		in.guard = d.namedRegister(guard.Name, pred)
		if guard.Negated {
			in.invert = allLanes
		}
	}
	d.decode()
	d.finishModifiers()
	if len(d.operands) > 0 {
		d.unsupported("this many operands")
	}
	in.run, in.copies = sequence(d.steps), d.onlyCopies()
	d.exits.stops = d.exits.stops && in.guard == nil
	c.code, c.flow = append(c.code, in), append(c.flow, d.exits)
}

func (d *decoder) onlyCopies() bool {
	e, n := d.effects, len(d.moves)
	only := n > 0 && len(d.steps) == n && len(e.writes) == n && len(e.reads) == n
	for i, move := range d.moves {
		only = only && move == [2]operand{e.writes[i], e.reads[i]}
	}
	return only
}

func sequence(steps []step) step {
	if len(steps) == 1 {
		return steps[0]
	}
	return func(w *warp, active mask) {
		for _, s := range steps {
			s(w, active)
		}
	}
}

// emit adds a step, which may do anything.
func (d *decoder) emit(s step) {
	d.effects.straight = false
	d.emitStraight(s)
}

// emitStraight adds a step that neither jumps nor waits, and whose results do not depend
// on lanes that are not active.
func (d *decoder) emitStraight(s step) { d.steps = append(d.steps, s) }

func (d *decoder) unsupported(format string, args ...any) {
	refuse(ErrUnsupported, d.program.place(d.origin), format, args...)
}

func (d *decoder) invalid(format string, args ...any) {
	d.finishModifiers() // one that is unknown may be why the rest makes no sense
	refuse(ErrInvalid, d.program.place(d.origin), format, args...)
}

func (d *decoder) finishModifiers() {
	if len(d.modifiers) > 0 {
		d.unsupported("the modifier %s", d.modifiers[0])
	}
}

// listed reports whether a word is among those that spaces separate in a list.
func listed(word, list string) bool {
	for from := 0; word != ""; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		at += from
		from = at + len(word)
		if (at == 0 || list[at-1] == ' ') && (from == len(list) || list[from] == ' ') {
			return true
		}
	}
	return false
}

// choice takes the first modifier that is in a list, or returns "".
func (d *decoder) choice(list string) string {
	for i, modifier := range d.modifiers {
		if listed(modifier, list) {
			d.modifiers = slices.Delete(d.modifiers, i, i+1)
			return modifier
		}
	}
	return ""
}

func (d *decoder) flag(modifier string) bool { return d.choice(modifier) != "" }

// need is choice for a modifier that must be there.
func (d *decoder) need(list string) string {
	modifier := d.choice(list)
	if modifier == "" {
		d.unsupported("a form that has none of %s", strings.TrimSpace(list))
	}
	return modifier
}

// typ takes a type from a list.
func (d *decoder) typ(list string) typ { return parseType(d.need(list)) }

// has reports whether a modifier from the list is yet to be taken.
func (d *decoder) has(list string) bool {
	return slices.ContainsFunc(d.modifiers, func(modifier string) bool { return listed(modifier, list) })
}
