package dataset

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

const encoderKind = "encoder"

type savedEncoder struct {
	Layout []string     `json:"layout"`
	Label  string       `json:"label,omitempty"`
	Inputs []savedInput `json:"inputs"`
	check.SavedNotes
	Reading *Reading `json:"reading,omitempty"` // which release 1 did not save
	// OwnClocks is false in releases 1 and 2, as [Reading.InUTC] says.
	OwnClocks bool `json:"own_clocks,omitempty"`
	// Values holds the numbers of each input in turn.
	Values container.Matrix `json:"values"`
}

type savedInput struct {
	Name       string        `json:"name"`
	Categories []string      `json:"categories,omitempty"`
	Digests    bool          `json:"digests,omitempty"` // stand for the categories
	Long       bool          `json:"long,omitempty"`    // some of those are whole numbers past 2⁵³
	Kind       string        `json:"kind,omitempty"`    // unless the categories or their absence tell it
	Blanks     bool          `json:"blanks,omitempty"`
	Optional   bool          `json:"optional,omitempty"` // of release 2, and ignored
	Ranged     bool          `json:"ranged,omitempty"`
	Order      cell.Order    `json:"order,omitempty"`
	Notation   cell.Notation `json:"notation,omitempty"`
	Zones      []string      `json:"zones,omitempty"`
	Parts      []string      `json:"parts,omitempty"`

	Width      int              `json:"width,omitempty"`
	FirstIndex int              `json:"first_index,omitempty"`
	Later      bool             `json:"later,omitempty"`
	Learned    sparse.PackedRow `json:"learned,omitzero"` // of a wide encoding
}

// MarshalBinary saves the encoder in the format of docs/model-format.md.
func (e *Encoder) MarshalBinary() ([]byte, error) {
	saved := savedEncoder{Layout: e.layout, Label: e.label, SavedNotes: e.notes.Save(), Reading: &e.reading}
	if saved.OwnClocks = !e.reading.InUTC; e.reading.AsStored { // which is how it will be loaded
		saved.Reading = nil
	}
	var values []float64
	var w container.Writer
	for _, in := range e.inputs {
		// JSON would replace the invalid bytes, and the text would no longer match.
		for _, text := range append([]string{in.Name}, in.Categories...) {
			if !utf8.ValidString(text) {
				return nil, check.Inputf("%s in column %s is not UTF-8 and cannot be saved; convert the table's text",
					cell.Quote(text), check.Column(in.Name))
			}
		}
		s := savedInput{Name: in.Name, Categories: in.Categories}
		values = append(values, in.save(&s)...)
		if enc, ok := in.encoding.(wide); ok {
			s.Learned = enc.learned().Pack(&w)
		}
		saved.Inputs = append(saved.Inputs, s)
	}
	saved.Values = w.Vector(values)
	return w.Finish(encoderKind, saved)
}

// UnmarshalBinary loads an encoder that [Encoder.MarshalBinary] saved.
func (e *Encoder) UnmarshalBinary(data []byte) error {
	var saved savedEncoder
	r, err := container.Open(data, encoderKind, &saved)
	if err != nil {
		return err
	}
	loaded := Encoder{layout: saved.Layout, label: saved.Label, notes: saved.Load()}
	loaded.reading = *cmp.Or(saved.Reading, &Reading{AsStored: true})
	loaded.reading.InUTC = !saved.OwnClocks
	loaded.byName, loaded.marks = cell.IndexNames(saved.Layout), marksOf(loaded.reading)
	r.Require(loaded.reading.check() == nil, "its way of reading cells is unknown")
	values := r.Vector(saved.Values)
	r.Require(len(saved.Inputs) > 0, "the encoder has no columns")
	take := func(n int) []float64 {
		r.Require(len(values) >= n, "the encoder has too few values")
		taken := make([]float64, n)
		values = values[copy(taken, values):]
		return taken
	}
	texts := 0
	for _, s := range saved.Inputs {
		r.Require(!slices.Contains(s.Categories, ""), "a category has no name")
		if s.Kind == "text" { // its table is far larger than its place in the file
			texts++
		}
		if r.Require(texts <= maxTexts && loaded.width < sparse.MaxColumns/2, "the encoder is too wide"); r.Err() != nil {
			return r.Err()
		}
		enc := s.load(r, take)
		if s.Later {
			enc = withLater(enc)
		}
		if enc == nil {
			return check.ModelFilef("the encoding of column %s is unknown; if a newer release saved it, upgrade",
				check.Column(s.Name))
		}
		loaded.add(s.Name, enc)
	}
	r.Require(len(values) == 0, "the encoder has too many values")
	if err := r.Err(); err != nil {
		return err
	}
	*e = loaded
	return nil
}

func (x *levelIndex) saveLevels(s *savedInput) {
	s.Digests = x.digests != nil
	s.Long = s.Digests && x.hasLong
}

func (s savedInput) levels(r *container.Reader) levelIndex {
	if !s.Digests {
		return indexLevels(s.Categories)
	}
	x, ok := indexDigests(s.Categories, s.Long)
	r.Require(ok, "the digest of a category is malformed")
	return x
}

// load returns the encoding of s, whose numbers take supplies in order, or nil if
// there is no such encoding.
func (s savedInput) load(r *container.Reader, take func(n int) []float64) encoding {
	switch hasLevels := len(s.Categories) > 0; {
	case s.Kind == "" && hasLevels:
		return &category{s.levels(r), take(len(s.Categories)), s.Blanks}
	case s.Kind == "code" && hasLevels:
		return &code{s.levels(r), s.Blanks}
	case s.Kind == "":
		v := take(3)
		n := &number{scaling: scaling{v[0], v[1], v[2]}, blanks: s.Blanks}
		if s.Ranged {
			v = take(2)
			n.lo, n.hi = v[0], v[1]
		}
		return n
	case s.Kind == "exposure":
		return exposure{}
	case s.Kind == "text":
		cells, common := take(1)[0], s.Learned.Unpack(r, textBuckets)
		if cells >= 1 && !slices.ContainsFunc(common.Value, func(count float64) bool { return count < 1 || count > cells }) {
			return newFreeText(cells, common)
		}
	case s.Kind == "sparse" && s.Width > 0 && s.Width <= sparse.MaxTableColumns && uint(s.FirstIndex) <= 1:
		scales := s.Learned.Unpack(r, s.Width)
		if !slices.ContainsFunc(scales.Value, func(scale float64) bool { return scale < 1 }) {
			return &sparseRow{width: s.Width, first: s.FirstIndex, scales: scales}
		}
	case s.Kind == "date" && len(s.Parts) > 0 && Reading{DateOrder: string(s.Order)}.check() == nil:
		zones, ok := loadZones(s.Zones)
		if !ok || slices.Contains(s.Zones, "") || s.Notation != "" && s.Notation != cell.Unseparated && !slices.Contains(cell.Notations[:], s.Notation) {
			return nil
		}
		d := &date{order: s.Order, notation: s.Notation, zones: zones, blanks: s.Blanks}
		for _, name := range s.Parts {
			part := slices.IndexFunc(dateParts[:], func(p datePart) bool { return p.name == name })
			v := take(2)
			if part < 0 || v[1] != 0 && (v[1] < 1/check.MaxMagnitude || math.Abs(v[0]) > check.MaxMagnitude) {
				return nil
			}
			d.parts, d.scalings = append(d.parts, part), append(d.scalings, scaling{shift: v[0], scale: v[1]})
		}
		return d
	}
	return nil
}
