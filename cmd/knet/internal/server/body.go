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
	"time"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// readBody returns the whole body, decompressed. Content-Type is ignored, since
// clients leave it out or give a form's.
func (s *Server) readBody(w http.ResponseWriter, r *http.Request, room *claim) (body []byte, err error) {
	limit := s.config.MaxBody
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	source, size := http.MaxBytesReader(w, r.Body, limit), int64(-1)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		size = r.ContentLength
	case "gzip":
		source, err = gzip.NewReader(source)
	case "deflate":
		source, err = zlib.NewReader(source)
	default:
		return nil, statusf(http.StatusUnsupportedMediaType,
			"the Content-Encoding is %s; use gzip, deflate or none", cell.Quote(encoding))
	}
	if err == nil {
		body, err = s.readWithin(w, r, http.MaxBytesReader(w, source, limit), size, room)
	}
	_, isWorded := errors.AsType[statusError](err)
	switch _, isLarge := errors.AsType[*http.MaxBytesError](err); {
	case isWorded:
		return nil, err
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

// smallBody is read without a claim, as it costs no more than its connection does.
const smallBody = 16 << 10

// readWithin reads a body whose size is given or is −1, once there is room for it.
func (s *Server) readWithin(w http.ResponseWriter, r *http.Request, source io.Reader, size int64, room *claim) ([]byte, error) {
	head, err := io.ReadAll(io.LimitReader(source, smallBody))
	if err != nil || len(head) < smallBody {
		return head, err
	}
	most := min(s.config.MaxBody, room.size/2) // a body of unknown size is copied once
	need := size
	if size < 0 {
		need = 2 * most
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Time{}) // the wait is not the client's doing
	err = room.take(r.Context(), need)
	if _ = control.SetReadDeadline(time.Now().Add(s.config.Timeout)); err != nil {
		return nil, err
	}
	if size >= 0 {
		body := make([]byte, size)
		_, err := io.ReadFull(source, body[copy(body, head):])
		return body, err
	}
	body, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(head), source), most+1))
	if err == nil && int64(len(body)) > most {
		return nil, statusf(http.StatusRequestEntityTooLarge,
			"the body is over %s, which is all that the memory limit leaves it; send less at a time, or raise --max-memory",
			memory.Format(float64(most)))
	}
	room.keep(int64(len(body)))
	return body, err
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
