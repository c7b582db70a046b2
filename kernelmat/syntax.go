package kernelmat

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// node is a kernel expression before its names are looked up.
type node struct {
	at       int    // byte offset in the expression
	name     string // "+", "*", a kernel's name, or empty for a number
	number   float64
	operands []*node
	settings []argument
}

type argument struct {
	at     int
	name   string
	values []float64
	names  []string // of columns
	isList bool
}

// parser reads this grammar:
//
//	sum      = product {"+" product}
//	product  = factor {"*" factor}
//	factor   = number | "(" sum ")" | name ["(" [argument {"," argument}] ")"]
//	argument = name "=" (number | "[" number {"," number} "]") | sum
//
// The argument "columns" may hold names in the place of numbers.
//
// After its first error it sees only the end of the text.
type parser struct {
	text  string
	at    int
	depth int
	err   error
}

const maxDepth = 64

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*`)
	settingPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*\s*=`)
	columnPattern  = regexp.MustCompile(`^("(\\.|[^"\\])*"|[\pL_][\pL\pN_.]*)`)
	numberPattern  = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
)

// failAt records an error that points at a byte of the text.
func (p *parser) failAt(at int, format string, args ...any) {
	if p.err != nil {
		return
	}
	const context = 60
	before, after := []rune(p.text[:at]), []rune(p.text[at:])
	column := len(before) + 1
	before, after = before[max(0, len(before)-context):], after[:min(len(after), context)]
	excerpt := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, string(before)+string(after))
	p.err = check.Optionf("kernel expression, column %d: %s\n  %s\n  %s^", column, fmt.Sprintf(format, args...), excerpt,
		strings.Repeat(" ", len(before)))
	p.at = len(p.text)
}

// rest skips space and returns the unread text.
func (p *parser) rest() string {
	rest := strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace)
	p.at = len(p.text) - len(rest)
	return rest
}

func (p *parser) accept(symbol string) bool {
	found := strings.HasPrefix(p.rest(), symbol)
	if found {
		p.at += len(symbol)
	}
	return found
}

func (p *parser) match(pattern *regexp.Regexp) string {
	token := pattern.FindString(p.rest())
	p.at += len(token)
	return token
}

func (p *parser) expected(what string) {
	found := "the end"
	if rest := p.rest(); rest != "" {
		r, _ := utf8.DecodeRuneInString(rest)
		found = strconv.QuoteRune(r)
	}
	p.failAt(p.at, "expected %s but found %s", what, found)
}

func (p *parser) expression() *node {
	n := p.sum()
	if p.rest() != "" {
		p.expected("+, * or the end")
	}
	return n
}

func (p *parser) sum() *node {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		p.failAt(p.at, "brackets are nested more than %d deep", maxDepth)
	}
	return p.chain("+", func() *node { return p.chain("*", p.factor) })
}

func (p *parser) chain(operator string, operand func() *node) *node {
	first := operand()
	n := &node{at: first.at, name: operator, operands: []*node{first}}
	for p.accept(operator) {
		n.operands = append(n.operands, operand())
	}
	if len(n.operands) == 1 {
		return first
	}
	return n
}

func (p *parser) factor() *node {
	if p.accept("(") {
		n := p.sum()
		if !p.accept(")") {
			p.expected("+, * or )")
		}
		return n
	}
	n := &node{at: p.at}
	if n.name = strings.ToLower(p.match(namePattern)); n.name == "" {
		n.number = p.number("a kernel, such as gaussian(sigma=2),")
		return n
	}
	if !p.accept("(") || p.accept(")") {
		return n
	}
	for more := true; more; more = p.accept(",") {
		if settingPattern.MatchString(p.rest()) {
			n.settings = append(n.settings, p.setting())
		} else {
			n.operands = append(n.operands, p.sum())
		}
	}
	if !p.accept(")") {
		p.expected("a comma or )")
	}
	return n
}

func (p *parser) setting() argument {
	s := argument{at: p.at}
	s.name = strings.ToLower(p.match(namePattern))
	p.accept("=")
	s.isList = p.accept("[")
	for more := true; more; more = s.isList && p.accept(",") {
		if s.name == "columns" && numberPattern.FindString(p.rest()) == "" {
			s.names = append(s.names, p.column())
		} else {
			s.values = append(s.values, p.number("a number"))
		}
	}
	if s.isList && !p.accept("]") {
		p.expected("a comma or ]")
	}
	return s
}

// column reads a column's name, which needs quotes unless it is one word.
func (p *parser) column() string {
	token := p.match(columnPattern)
	if token == "" {
		p.expected("a column's name or number")
	}
	if name, err := strconv.Unquote(token); err == nil {
		return name
	}
	return token
}

func (p *parser) number(what string) float64 {
	token := p.match(numberPattern)
	if token == "" {
		p.expected(what)
		return 0
	}
	v, err := strconv.ParseFloat(token, 64)
	if err != nil {
		p.failAt(p.at-len(token), "%s is too large", token)
	}
	return v
}
