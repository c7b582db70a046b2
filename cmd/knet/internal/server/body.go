package server

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// readBody returns the whole body, decompressed. Content-Type is ignored, since
// clients leave it out or give a form's.
func (s *Server) readBody(w http.ResponseWriter, r *http.Request) (body []byte, err error) {
	limit := s.config.MaxBody
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	source := http.MaxBytesReader(w, r.Body, limit)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		source, err = gzip.NewReader(source)
	case "deflate":
		source, err = zlib.NewReader(source)
	default:
		return nil, statusf(http.StatusUnsupportedMediaType,
			"the Content-Encoding is %s; use gzip, deflate or none", cell.Quote(encoding))
	}
	if err == nil {
		body, err = io.ReadAll(http.MaxBytesReader(w, source, limit))
	}
	switch _, isLarge := errors.AsType[*http.MaxBytesError](err); {
	case isLarge:
		return nil, tooLarge(limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, statusf(http.StatusRequestTimeout,
			"the request took over %v to arrive; send less at a time, or raise --timeout", s.config.Timeout)
	case err != nil:
		return nil, check.Inputf("the body is cut short or damaged: %w", err)
	}
	return body, nil
}

func tooLarge(limit int64) error {
	return statusf(http.StatusRequestEntityTooLarge,
		"the body is over the limit of %s; send fewer records at a time, or raise --max-body", memory.Format(float64(limit)))
}

func (s *Server) checkBatch(records int64) error {
	if records <= int64(s.config.MaxBatch) {
		return nil
	}
	return statusf(http.StatusRequestEntityTooLarge,
		"the request has over %s; send fewer at a time, or raise --max-batch", cell.Count(s.config.MaxBatch, "record"))
}

func parseJSON(text []byte) (rawjson.Value, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return nil, check.Inputf("the body is empty; send JSON")
	case !utf8.Valid(text): // its words would pass for unseen categories
		return nil, check.Inputf("the body is not UTF-8; send JSON in that encoding")
	}
	v, err := rawjson.Parse(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, check.Inputf("the body is not one JSON value: %w, near byte %d", err, syntax.Offset)
	}
	return v, err
}

// cellOf returns a value as the root package takes it, which refuses a nested one.
func cellOf(v rawjson.Value) any {
	switch v[0] {
	case 'n':
		return nil
	case '"':
		return v.Unquote()
	case 't', 'f':
		return v[0] == 't'
	case '{', '[':
		return json.RawMessage(v)
	}
	return json.Number(v) // a float64 would round a long code
}
