package syntax

import (
	"math"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/internal/ptx/lex"
)

// maxDirectives is more than PTX has for a function.
const maxDirectives = 16

// A parser goes on after an error, through a text that has ended.
type parser struct {
	lex.Lexer
	// building says to make the tree of a body. Otherwise it is only checked and measured.
	building     bool
	size         Size
	depth        int
	declarations int
	source       Position

	// Lists grow here, and are then copied out at their exact size.
	operands  []Operand
	modifiers []string
}

// nest counts one level of nesting, until unnest.
func (p *parser) nest() {
	p.depth++
	if p.depth > MaxNesting {
		p.Fail("the nesting is deeper than the limit of %d", MaxNesting)
	}
}

func (p *parser) unnest() { p.depth-- }

// declare counts something that the module keeps.
func (p *parser) declare() {
	p.declarations++
	if p.declarations > MaxDeclarations {
		p.Fail("there are more functions, parameters and variables than the limit of %d", MaxDeclarations)
	}
}

// each reads one or more items with commas between them.
func (p *parser) each(item func()) {
	for more := true; more; more = p.Accept(",") {
		item()
	}
}

// until reads any number of items, and the bracket that closes them.
func (p *parser) until(closing string, item func()) {
	if !p.Accept(closing) {
		p.each(item)
		p.Expect(closing)
	}
}

func (p *parser) number(what string, limit int) int {
	n, ok := p.Integer()
	switch {
	case !ok:
		p.Unexpected(what)
	case n > uint64(limit):
		p.Fail("%s is %d, over the limit of %d", what, n, limit)
	default:
		p.Advance()
		return int(n)
	}
	return 0
}

func (p *parser) module() *Module {
	m := &Module{AddressSize: 32, Aliases: map[string]string{}, Files: map[int]string{}}
	p.Expect(".version")
	p.Advance()
	for !p.Done() {
		switch {
		case p.Accept(".target"):
			p.each(func() {
				if p.Is("map_f64_to_f32") {
					p.Fail("the target option map_f64_to_f32 is not supported")
				}
				p.Name("a target")
			})
		case p.Accept(".address_size"):
			m.AddressSize = p.number("the size of an address", 64)
		case p.Accept(".file"):
			p.file(m)
		case p.Accept(".section"): // for debuggers
			p.Advance()
			p.SkipBlock()
		case p.Accept(".pragma"):
			p.pragma()
		case p.Accept(".alias"):
			p.declare()
			name := p.Name("an alias")
			p.Expect(",")
			m.Aliases[name] = p.Name("a function's name")
			p.Expect(";")
		default:
			p.declaration(m)
		}
	}
	return m
}

func (p *parser) file(m *Module) {
	p.declare()
	number := p.number("a file's number", math.MaxInt32)
	m.Files[number] = strings.Trim(p.Take(), `"`)
	for p.Accept(",") { // its time and size
		p.Advance()
	}
}

// pragma skips advice to the optimiser, which never changes what code means.
func (p *parser) pragma() {
	p.each(p.Advance)
	p.Expect(";")
}

func (p *parser) declaration(m *Module) {
	extern := p.Accept(".extern")
	_ = extern || p.Accept(".visible") || p.Accept(".weak") || p.Accept(".common")
	switch {
	case p.Is(".entry"), p.Is(".func"):
		m.Functions = append(m.Functions, p.function())
	case p.atSpace():
		p.variables(extern, true, func(v Variable) {
			p.declare()
			m.Variables = append(m.Variables, &v)
		})
	default:
		p.Unexpected("a function or a variable")
	}
}

func (p *parser) function() *Function {
	p.declare()
	f := &Function{Line: p.Line()}
	f.Entry = p.Take() == ".entry"
	f.Results = p.params()
	f.Name = p.Name("a function's name")
	f.Params = p.params()
	for p.AtDirective() {
		if p.Accept(".pragma") {
			p.pragma()
			continue
		}
		f.Directives = append(f.Directives, p.Take())
		if len(f.Directives) > maxDirectives {
			p.Fail("%s has more directives than the limit of %d", f.Name, maxDirectives)
		}
		if p.AtNumber() {
			p.each(p.Advance)
		}
	}
	if !p.Accept(";") {
		body := p.Lexer
		p.size = Size{}
		p.block()
		f.body, f.Size = &body, p.size
	}
	return f
}

func (p *parser) params() (params []*Variable) {
	p.eachParam(func(v Variable) {
		p.declare()
		params = append(params, &v)
	})
	return params
}

func (p *parser) eachParam(visit func(Variable)) {
	if p.Accept("(") {
		p.until(")", func() {
			v := p.variableType()
			p.declarator(&v, false)
			visit(v)
		})
	}
}

// block returns nil unless the parser is building.
func (p *parser) block() (b *Block) {
	p.nest()
	if p.building {
		b = &Block{}
	}
	add := func(s Statement) {
		p.size.Statements++
		if p.building {
			b.Statements = append(b.Statements, s)
		}
	}
	for p.Expect("{"); !p.Accept("}") && p.Err() == nil; {
		switch {
		case p.AtName():
			add(p.statement())
		case p.Is("{"):
			add(p.block())
		case p.Accept(";"):
		case p.Is(".loc"):
			p.location()
		case p.Accept(".pragma"):
			p.pragma()
		case p.atSpace(), p.Is(".extern"):
			p.variables(p.Accept(".extern"), false, func(v Variable) { add(built(p, &v)) })
		default:
			add(p.statement())
		}
	}
	p.unnest()
	return b
}

// built copies a node to the heap if the parser is building, and otherwise returns nil.
func built[T any](p *parser, node *T) *T {
	if !p.building {
		return nil
	}
	kept := *node
	return &kept
}

// popped removes the end of a list, and returns a copy of it.
func popped[T any](list *[]T, from int) (end []T) {
	if len(*list) > from {
		end, *list = slices.Clone((*list)[from:]), (*list)[:from]
	}
	return end
}

// location reads ".loc file line column", and skips what it says of inlining.
func (p *parser) location() {
	p.Advance()
	p.source.File = p.number("a file's number", math.MaxInt32)
	p.source.Line = p.number("a line's number", math.MaxUint32)
	p.number("a column's number", math.MaxUint32)
	for p.Accept(",") {
		if p.Accept("function_name") {
			p.expression(0)
			continue
		}
		p.Expect("inlined_at")
		for range 3 {
			p.number("a place in the source", math.MaxUint32)
		}
	}
}

func (p *parser) statement() Statement {
	in := Instruction{Line: p.Line(), Source: p.source}
	guarded := p.Accept("@")
	if guarded {
		guard := Operand{Negated: p.Accept("!")}
		guard.Name = p.Name("a predicate")
		in.Guard = built(p, &guard)
	}
	if p.AtDirective() {
		in.Opcode = p.Take()
	} else {
		in.Opcode = p.Name("an instruction")
	}
	if !guarded && p.Accept(":") {
		l := Label{Name: in.Opcode, Line: in.Line}
		p.labelled(&l)
		return built(p, &l)
	}
	for ; p.AtDirective(); p.Advance() {
		p.size.Operands++
		if p.building {
			p.modifiers = append(p.modifiers, p.Token())
		}
	}
	in.Modifiers = popped(&p.modifiers, 0)
	in.Operands = p.operandsUntil(";")
	return built(p, &in)
}

// labelled reads the directive that may follow a label.
func (p *parser) labelled(l *Label) {
	switch {
	case p.Is(".branchtargets"), p.Is(".calltargets"):
		l.Directive = p.Take()
		p.until(";", func() {
			target := p.Name("a target")
			p.size.Operands++
			if p.building {
				l.Targets = append(l.Targets, target)
			}
		})
	case p.Is(".callprototype"): // the call itself shows as much
		l.Directive = p.Take()
		p.eachParam(func(Variable) {})
		p.Expect("_")
		p.eachParam(func(Variable) {})
		p.Accept(".noreturn")
		p.Expect(";")
	}
}
