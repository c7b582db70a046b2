package server

import (
	"cmp"
	"crypto/sha256"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// A File is a model file, and the name under which it is served.
type File struct{ Name, Path string }

// slot holds the latest sound content of a file.
type slot struct {
	File
	current atomic.Pointer[model]
}

// model is one version of a file. A request keeps the one that it began with.
type model struct {
	*kernelnet.Model
	name    string
	version string
	size    int // as a file
	summary kernelnet.Summary

	layout []string          // the training table's columns, which settle what a name stands for
	byName cell.Names        // of layout
	used   map[string]string // each input, by its own name

	parts []*model // of several labels, each named NAME.LABEL
	whole *model   // of which this is a part, if any
	tally *tally   // of one
}

// Reload reads every file again, and keeps the model of any that cannot be read.
// Requests may run meanwhile, but not another Reload.
func (s *Server) Reload() {
	for _, name := range s.names {
		if err := s.load(s.slots[name]); err != nil {
			s.metrics.failedLoads.WithLabelValues(label(name)).Inc()
			s.config.Log.Error("kept the old model", "model", name, "error", check.MessageOf(err).Reword(s.config.Flag))
		}
	}
}

func (s *Server) load(into *slot) error {
	loaded, err := s.config.Load(into.Path)
	if err != nil {
		return err
	}
	content, err := loaded.MarshalBinary()
	if err != nil {
		return err
	}
	// A version is a whole number to the protocol's clients, and these 48 bits fit any of theirs.
	digest := sha256.Sum256(content)
	version := strconv.FormatUint(1+le.Uint64(digest[:])>>16, 10)
	if old := into.current.Load(); old != nil && old.version == version {
		s.config.Log.Info("unchanged", "model", old.name, "version", version)
		return nil
	}
	m := &model{Model: loaded, name: into.Name, version: version, size: len(content), summary: loaded.Summary()}
	m.indexColumns()
	if parts := loaded.Parts(); len(parts) > 1 {
		for _, part := range parts {
			own := &model{Model: part, version: version, summary: part.Summary()}
			own.name, m.parts = m.name+"."+own.summary.Label, append(m.parts, own)
			own.whole = m
			own.indexColumns()
		}
	}
	for _, own := range m.labels() {
		own.tally = s.metrics.newTally(own)
	}
	s.metrics.announce(m, into.current.Swap(m))
	s.config.Log.Info("loaded", "model", m.name, "version", m.version, "method", m.method(), "file", into.Path)
	return nil
}

func (m *model) findsOddRows() bool { return m.summary.Task == "novelty" }

func (m *model) indexColumns() {
	if m.layout = m.summary.Columns; m.Encoder() != nil {
		m.layout, _ = m.Encoder().Layout()
	}
	m.byName, m.used = cell.IndexNames(m.layout), map[string]string{}
	for _, column := range m.summary.Columns {
		m.used[column] = column
	}
}

// column returns the input that a client's name stands for, if any.
func (m *model) column(given string) (name string, ok bool) {
	if name, ok = m.used[given]; ok {
		return name, true
	}
	j, ok := m.byName.Find(given)
	if !ok {
		return "", false
	}
	name, ok = m.used[m.layout[j]]
	return name, ok
}

// positions names the columns of a matrix: those of the training table without its
// labels, or else only those that the model reads.
func (m *model) positions(width int64) (names []string, ok bool) {
	features := slices.DeleteFunc(slices.Clone(m.layout), func(name string) bool {
		return slices.ContainsFunc(cmp.Or(m.whole, m).labels(), func(part *model) bool { return part.summary.Label == name }) && m.used[name] == ""
	})
	for _, names := range [][]string{features, m.summary.Columns} {
		if int64(len(names)) == width {
			return names, true
		}
	}
	return nil, false
}

// named returns the model of a name, or the only one for no name, or nil.
func (s *Server) named(name string) *model {
	if name == "" && len(s.names) == 1 {
		name = s.names[0]
	}
	if found := s.slots[name]; found != nil {
		return found.current.Load()
	}
	return s.findPart(name)
}

// find returns the model that a request's path names, or else the only one.
func (s *Server) find(r *http.Request) (*model, error) {
	name := r.PathValue("model")
	m := s.named(name)
	if m == nil && name == "" {
		return nil, check.Inputf("there are several models; POST to /predict/NAME, with one of %s", cell.List(s.names))
	} else if m == nil {
		return nil, statusf(http.StatusNotFound, "there is no model %s; the models are %s", cell.Quote(name), cell.List(s.names))
	}
	if m.parts != nil && strings.HasPrefix(r.URL.Path, "/v2/") && !strings.HasSuffix(r.Pattern, "/ready") {
		return nil, statusf(http.StatusNotFound, "the model %s has several labels; name one, as in %s", cell.Quote(name), cell.Quote(m.parts[0].name))
	}
	if version := r.PathValue("version"); version != "" && version != m.version {
		return nil, statusf(http.StatusNotFound, "the model %s is at version %s, not %s; leave the version out to get the latest",
			cell.Quote(name), m.version, cell.Quote(version))
	}
	return m, nil
}
