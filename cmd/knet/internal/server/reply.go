package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// reply is a JSON value, and any binary tensors that follow it.
type reply struct {
	json   any
	binary []byte
	served []served // for the metrics
}

func (s *Server) send(w http.ResponseWriter, r *http.Request, status int, answer reply) {
	text, err := json.Marshal(answer.json)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	text = append(text, '\n')
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	if answer.binary != nil {
		header.Set("Content-Type", "application/octet-stream")
		header.Set(jsonLengthHeader, strconv.Itoa(len(text)))
		text = append(text, answer.binary...)
	}
	header.Set("Content-Length", strconv.Itoa(len(text)))
	// These fail only for a client that has gone, or is too slow.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.config.Timeout))
	w.WriteHeader(status)
	_, _ = w.Write(text)
}

// statusError is an error that no kind in package fault stands for.
type statusError struct {
	error
	status int
}

func statusf(status int, format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), status}
}

// recordError places an error in a list, counting from 1.
type recordError struct {
	cause  error
	record int
}

func (e recordError) Error() string { return inRecord(e.record, e.cause.Error()) }
func (e recordError) Unwrap() error { return e.cause }

// inRecord numbers a message that the root package worded for a lone record.
func inRecord(record int, text string) string {
	if rest, ok := strings.CutPrefix(text, "the record"); ok {
		return fmt.Sprintf("record %d%s", record, rest)
	}
	return fmt.Sprintf("record %d: %s", record, text)
}

// failure is the body of every reply but a success.
type failure struct {
	Error  string `json:"error"`
	Column string `json:"column,omitempty"`
	Record int    `json:"record,omitempty"`
}

var longWord = regexp.MustCompile(`(\S{100})\S+`)

// refuse replies with an error, and logs it.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	var f failure
	if listed, ok := errors.AsType[recordError](err); ok {
		f.Record, err = listed.record, listed.cause
	}
	message := check.MessageOf(err)
	if f.Error, f.Column = message.Reword(s.wordOption), message.Place.Column; f.Record > 0 {
		f.Error = inRecord(f.Record, f.Error)
	}
	f.Error = longWord.ReplaceAllString(f.Error, "$1…")
	status := statusOf(err)
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	s.logRefusal(r, status, f)
	s.send(w, r, status, reply{json: f})
}

// logRefusal leaves out all that the client wrote: the path, and any message that may quote it.
func (s *Server) logRefusal(r *http.Request, status int, f failure) {
	level, facts := slog.LevelInfo, []any{"status", status, "route", r.Pattern, "client", r.RemoteAddr}
	if m, err := s.find(r); err == nil {
		if facts = append(facts, "model", m.name); m.used[f.Column] != "" {
			facts = append(facts, "column", f.Column)
		}
	}
	if f.Record > 0 {
		facts = append(facts, "record", f.Record)
	}
	if status >= http.StatusInternalServerError {
		level = slog.LevelError
	}
	if level == slog.LevelError || status == http.StatusRequestEntityTooLarge || status == http.StatusRequestTimeout {
		facts = append(facts, "error", f.Error)
	}
	s.config.Log.Log(r.Context(), level, "refused", facts...)
}

func statusOf(err error) int {
	if e, ok := errors.AsType[statusError](err); ok {
		return e.status
	}
	if errors.Is(err, fault.ErrInput) || errors.Is(err, fault.ErrOption) || blamesRecord(err) {
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// blamesRecord tells a fault in the data from one in the options or the model.
func blamesRecord(err error) bool { return check.MessageOf(err).Place != fault.Place{} }

// linger is how long a refused client may go on sending.
const linger = 2 * time.Second

// refuseUnread is refuse for a request whose body may still be on its way. The reply
// does not wait for it. Many clients read only once they have sent all, and would
// see a broken pipe, so the rest is then discarded.
func (s *Server) refuseUnread(w http.ResponseWriter, r *http.Request, err error) {
	if r.ContentLength == 0 {
		s.refuse(w, r, err)
		return
	}
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	s.refuse(w, r, err)
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(min(linger, s.config.Timeout))) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}
