package dataset

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Concealed returns a copy of e that encodes as e does, but knows the categories that may be
// IDs, addresses or sentences only by their digests. A saved model has such an encoder.
func (e *Encoder) Concealed() *Encoder {
	c := *e
	c.inputs, c.width = nil, 0
	for _, in := range e.inputs {
		switch enc := in.encoding.(type) {
		case *category:
			in.encoding = &category{enc.concealed(in.Name, e.reading), enc.shares, enc.blanks}
		case *code:
			in.encoding = &code{enc.concealed(in.Name, e.reading), enc.blanks}
		}
		c.add(in.Name, in.encoding)
	}
	return &c
}

var (
	// personal matches an address, a web page, an IP address, a long number or a phrase.
	personal    = regexp.MustCompile(`\S@\S|://|\d\.\d+\.\d+\.\d|(\d\D?){7}|(\S+\s+){3}\S|^\d+\w?,? \pL+ \pL`)
	likeCode    = regexp.MustCompile(`\pL.*\d\d|\d\d.*\pL|\d{4}`)
	smallNumber = regexp.MustCompile(`^-?\d{1,3}$`)
	// fullName matches Ada King, A. King, de Wit, Jan and the like, and ofPeople the name of a column of them.
	fullName = regexp.MustCompile(`^(\p{Ll}+ )*\p{Lu}[\pL'’.-]*(,? [\pL'’.-]+)*,? \p{Lu}[\pL'’.-]*$`)
	ofPeople = regexp.MustCompile(`(?i)(^|[^a-z])(name|surname|(first|last|full|user|nick|vor|nach)name|login|user|person|patient|customer|client|` +
		`employee|staff|member|student|teacher|doctor|physician|surgeon|nurse|agent|rep|salesperson|manager|owner|author|driver|operator|assignee|` +
		`[a-z]+ed[ _.-]?(by|to))$`)
)

// mayIdentify reports whether a column's categories may point to people. Few and plain ones
// stay readable, since they name the encoded columns.
func mayIdentify(column string, names []string) bool {
	const few = 8
	fullNames := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fullName.MatchString(name) })
	if len(names) > 1 && (2*len(fullNames) > len(names) || ofPeople.MatchString(column)) {
		return true
	}
	return slices.ContainsFunc(names, func(name string) bool {
		if len(names) > maxOneHot {
			return !smallNumber.MatchString(name)
		}
		return (personal.MatchString(name) || len(names) > few && likeCode.MatchString(name)) && !cell.IsDate(name)
	})
}

// concealed returns x with each name replaced by the digest of its canonical form and, if that
// is another text, by that of its loose form too.
func (x *levelIndex) concealed(column string, r Reading) levelIndex {
	if x.digests != nil || r.AsStored || r.InUTC || !mayIdentify(column, x.names) { // files are read for older models by the names
		return *x
	}
	uses, names := map[string]int{}, make([]string, len(x.names))
	for _, name := range x.names {
		uses[canonical(name)]++
	}
	for k, name := range x.names {
		if uses[canonical(name)] == 1 {
			name = canonical(name)
		}
		digests := binary.LittleEndian.AppendUint64(nil, digestOf(name))
		if loose := looseForm(value{text: name, number: math.NaN()}); loose != name {
			digests = binary.LittleEndian.AppendUint64(digests, digestOf(loose))
		}
		names[k] = "#" + base64.RawURLEncoding.EncodeToString(digests)
	}
	index, _ := indexDigests(names, x.hasLong)
	return index
}

// looseForm is what a cell shares with its other spellings: its value, or its folded text.
func looseForm(v value) string {
	if number, plain := cell.Number(v.String()); plain {
		v.number = number
	}
	if math.Abs(v.number) < 1<<53 {
		return cell.Format(v.number)
	}
	return foldSpelling(v.String())
}

func digestOf(text string) uint64 { return uint64(fnvStart.plus(text)) }

// digestIndex finds levels by their digests. A loose one that several share has the level −1.
type digestIndex struct{ exact, loose map[uint64]int }

// indexDigests is [indexLevels] for concealed names. It reports whether they are well formed.
func indexDigests(names []string, hasLong bool) (levelIndex, bool) {
	d := &digestIndex{make(map[uint64]int, len(names)), make(map[uint64]int, len(names))}
	for k, name := range names {
		digests, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(name, "#"))
		if err != nil || len(digests) != 8 && len(digests) != 16 {
			return levelIndex{}, false
		}
		d.exact[binary.LittleEndian.Uint64(digests)] = k
		loose := binary.LittleEndian.Uint64(digests[len(digests)-8:])
		if _, shared := d.loose[loose]; shared {
			k = -1
		}
		d.loose[loose] = k
	}
	return levelIndex{names: names, digests: d, hasLong: hasLong}, true
}

func (d *digestIndex) find(v value, text string) (int, bool) {
	k, ok := d.exact[digestOf(text)]
	if !ok {
		k, ok = d.exact[digestOf(canonical(text))]
	}
	if !ok && !cell.IsMissing(text) {
		k, ok = d.loose[digestOf(looseForm(v))]
	}
	return k, ok && k >= 0
}
