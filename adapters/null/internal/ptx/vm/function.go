package vm

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
	"github.com/urgo-project/urgo/internal/round"
)

// A function is decoded code, and the shape of its frames.
type function struct {
	source *syntax.Function
	index  int // among the program's
	broken error
	code   []instruction

	registers       int
	lasting, fresh  []preset // set when a frame is made, and each time that it starts
	locals          layout
	allocates       bool // whether it has a stack
	sites           int
	params, results []slot
	arguments       layout // of a kernel

	// What a kernel that reaches it needs as well.
	callees  []*function
	indirect bool // whether it calls through a pointer
	shared   []*syntax.Variable
}

// A step does something in the active lanes of a warp.
type step func(w *warp, active mask)

type instruction struct {
	run    step
	guard  operand // nil if it has none
	invert mask    // all lanes if the guard is negated
	// leader marks where threads that took different ways can meet. Of two such places,
	// the threads at the lower rank run first.
	leader bool
	rank   int
	*origin
	*effects
}

// effects is what an instruction uses, for those who do not know the instruction.
type effects struct {
	// reads and writes are in the order of the operands. They leave out the guard, "_" and
	// the instruction's own temporaries.
	reads, writes []operand
	references    []*reference
	// copies says that each of writes becomes the same as its partner in reads, and no more.
	copies bool
	// straight says that the path is done with the instruction when its steps return, and
	// goes on to the next before any other path runs.
	straight bool
}

// An origin is what an error says of an instruction.
type origin struct {
	line   int
	name   string
	source syntax.Position
	traits atomic.Pointer[traits]
}

func (p *Program) place(o *origin) string {
	place := fmt.Sprintf("%s (%s)", atLine(o.line), o.name)
	if file := p.source.Files[o.source.File]; file != "" && o.source.Line > 0 {
		place += fmt.Sprintf(", %s:%d", file, o.source.Line)
	}
	return place
}

// A slot is where a frame keeps an argument or a result.
type slot struct {
	operand
	inMemory     bool
	offset, size int
}

// A symbol is what a name means.
type symbol struct {
	*syntax.Variable
	registers map[int]int32 // those in use, by their number in a "%r<n>"
	segment   segment       // of a parameter or a local variable
	kernelArg int           // 1 + the index of a kernel's parameter
	passing   bool          // whether it is a call's argument or result, which has no address
}

// A label is a place in the code, or a list of them.
type label struct {
	*syntax.Label
	pc int
}

type scope struct {
	outer   *scope
	symbols map[string]*symbol
	ranges  map[string]*symbol // by the prefix of "%r<n>"
	labels  map[string]*label
}

// A compiler decodes one function.
type compiler struct {
	*function
	program *Program
	scope   *scope
	passing int     // bytes of call parameters in the open scopes
	flow    []exits // by instruction
	labels  []*label

	virtuals []virtual
	counted  int // of those, the ones that are not presets
	mentions []operand
	presets  map[any]int32
	scratch  []operand
	carry    operand
}

func newCompiler(p *Program, f *function) *compiler {
	c := &compiler{function: f, program: p, presets: map[any]int32{}}
	c.carry = c.pin(c.newRegister(f.source.Line))
	c.enter()
	return c
}

func compile(p *Program, f *function) {
	c := newCompiler(p, f)
	body := f.source.Body()
	for _, directive := range f.source.Directives {
		if !listed(directive, ".maxntid .reqntid .minnctapersm .maxnctapersm .maxnreg .noreturn") {
			refuse(ErrUnsupported, atLine(f.source.Line), "the directive %s", directive)
		}
	}
	f.locals.size = passingSize(body.Statements)
	c.checkLocals(f.source.Line)
	f.results, f.params = c.declareSlots(f.source.Results), c.declareSlots(f.source.Params)
	c.block(body)
	c.instruction(&syntax.Instruction{Line: f.source.Line, Opcode: "ret"})
	rank(f.code, c.flow)
	c.optimize()
}

// passingSize returns the room that the parameters of calls need. Scopes take turns in it.
func passingSize(statements []syntax.Statement) int {
	own, inner := 0, 0
	for _, s := range statements {
		switch s := s.(type) {
		case *syntax.Variable:
			if s.Space == ".param" {
				own += round.Up(s.Size, 16)
			}
		case *syntax.Block:
			inner = max(inner, passingSize(s.Statements))
		}
	}
	return own + inner
}

func (c *compiler) enter() {
	c.scope = &scope{c.scope, map[string]*symbol{}, map[string]*symbol{}, map[string]*label{}}
}

func (c *compiler) block(b *syntax.Block) {
	outer, passing := c.scope, c.passing
	c.enter()
	for _, s := range b.Statements {
		if l, ok := s.(*syntax.Label); ok {
			if c.scope.labels[l.Name] != nil {
				refuse(ErrInvalid, atLine(l.Line), "%s is defined twice", l.Name)
			}
			c.scope.labels[l.Name] = &label{Label: l}
			c.labels = append(c.labels, c.scope.labels[l.Name])
		}
	}
	for _, s := range b.Statements {
		switch s := s.(type) {
		case *syntax.Variable:
			c.declare(s, false)
		case *syntax.Label:
			c.scope.labels[s.Name].pc = len(c.code)
		case *syntax.Block:
			c.block(s)
		case *syntax.Instruction:
			c.instruction(s)
		}
	}
	c.scope, c.passing = outer, passing
}

func (c *compiler) declareSlots(variables []*syntax.Variable) (slots []slot) {
	for _, v := range variables {
		switch s := c.declare(v, true); {
		case v.Space == ".param":
			slots = append(slots, slot{inMemory: true, offset: s.segment.offset, size: v.Size})
		case v.Space == ".reg" && !c.source.Entry && v.Size <= 8:
			slots = append(slots, slot{operand: c.pin(c.register(s, 0)), size: v.Size})
		default:
			refuse(ErrUnsupported, atLine(v.Line), "the parameter %s in %s", v.Name, v.Space)
		}
	}
	return slots
}

func (c *compiler) declare(v *syntax.Variable, isParam bool) *symbol {
	s, names := &symbol{Variable: v}, c.scope.symbols
	if v.Count > 0 {
		names = c.scope.ranges
	}
	switch {
	case names[v.Name] != nil:
		refuse(ErrInvalid, atLine(v.Line), "%s is defined twice", v.Name)
	case v.Initialized:
		refuse(ErrUnsupported, atLine(v.Line), "an initial value for %s inside a function", v.Name)
	case v.Space == ".reg":
		s.registers = map[int]int32{}
	case v.Count > 0, v.Space == ".global", v.Space == ".const":
		refuse(ErrUnsupported, atLine(v.Line), "this declaration of %s inside a function", v.Name)
	case v.Space == ".shared": // placed when it is used
	case v.Space == ".param" && !isParam:
		s.segment, s.passing = segment{offset: c.passing, size: v.Size}, true
		c.passing += round.Up(v.Size, 16)
	case v.Space == ".param" && c.source.Entry:
		s.segment = c.arguments.add(v.Name, v.Size, v.Align)
		s.kernelArg = len(c.arguments.segments)
		if c.arguments.end >= 1<<spaceShift {
			refuse(ErrLimit, atLine(v.Line), "the parameters are too large")
		}
	case v.Align > gap:
		refuse(ErrLimit, atLine(v.Line), "%s is aligned to more than %d bytes", v.Name, gap)
	default:
		s.segment = c.locals.add(v.Name, v.Size, v.Align)
		c.checkLocals(v.Line)
	}
	names[v.Name] = s
	return s
}

func (c *compiler) checkLocals(line int) {
	if c.locals.size > MaxLocalSize || c.locals.end >= 1<<spaceShift {
		refuse(ErrLimit, atLine(line), "the local memory of %s takes more than %d bytes", c.source.Name, MaxLocalSize)
	}
}

// lookUp finds a name of the function's, and its number if a "%r<n>" declares it.
func (c *compiler) lookUp(name string) (*symbol, int) {
	digits := len(strings.TrimRight(name, "0123456789"))
	for in := c.scope; in != nil; in = in.outer {
		if s := in.symbols[name]; s != nil {
			return s, 0
		}
		for cut := max(digits, len(name)-10); cut < len(name); cut++ {
			if s := in.ranges[name[:cut]]; s != nil {
				if n, _ := strconv.Atoi(name[cut:]); n < s.Count {
					return s, n
				}
			}
		}
	}
	return nil, 0
}

// register gives a register its number when it is first used.
func (c *compiler) register(s *symbol, number int) int32 {
	r, ok := s.registers[number]
	if !ok {
		r = c.newRegister(s.Line)
		s.registers[number] = r
	}
	return r
}

func (c *compiler) newRegister(line int) int32 {
	c.counted++
	if c.counted > MaxRegisters {
		refuse(ErrLimit, atLine(line), "%s uses more than %d registers", c.source.Name, MaxRegisters)
	}
	return c.newVirtual(virtual{})
}

func (c *compiler) newVirtual(v virtual) int32 {
	c.virtuals = append(c.virtuals, v)
	return int32(len(c.virtuals) - 1)
}

func (c *compiler) mention(register int32) operand {
	o := &mention{register: register}
	c.mentions = append(c.mentions, o)
	return o
}

// pin returns a mention that is no instruction's own.
func (c *compiler) pin(register int32) operand {
	c.virtuals[register].pinned = true
	return c.mention(register)
}
