package stream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
)

// Steps runs the steps of a fit. The first process makes every decision, so that unlike
// processors cannot come to differ, and it alone keeps the checkpoint: a file for each step.
type Steps struct {
	group         cluster.Group
	folder        string // empty for no checkpoint
	fit           string // tells this fit's rows and settings from any other's
	done, resumed int    // the steps so far, and those of them that the checkpoint held
}

const stepKind = "checkpoint"

type savedStep struct {
	Fit   string         `json:"fit"`
	State container.Blob `json:"state"`
}

// prepareCheckpoint makes sure that a folder can take a checkpoint, unless it is "".
func prepareCheckpoint(folder string, g cluster.Group) error {
	if folder == "" || g.Rank() > 0 {
		return nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return check.Optionf("%s must be a folder that can be written to: %w", check.Option("Checkpoint"), err)
	}
	return atomicfile.Check(stepPath(folder, 0))
}

// Checkpointed returns the number of steps that a folder holds.
func Checkpointed(folder string) (steps int) {
	for ; folder != ""; steps++ {
		if _, err := os.Stat(stepPath(folder, steps)); err != nil {
			break
		}
	}
	return steps
}

// Steps starts a fit to t with the given settings.
func (t *Table) Steps(settings string) *Steps {
	fit := sha256.Sum256(fmt.Append(nil, t.Rows, t.checksum, settings))
	return &Steps{group: t.Group, folder: t.Checkpoint, fit: fmt.Sprintf("%x", fit)}
}

func stepPath(folder string, step int) string {
	return filepath.Join(folder, fmt.Sprintf("step-%d.checkpoint", step+1))
}

// Step implements [passes.Whole].
func (s *Steps) Step(ctx context.Context, gather func() error, decide func() ([]byte, error)) ([]byte, error) {
	path := stepPath(s.folder, s.done)
	s.done++
	state, err := s.share(ctx, func() ([]byte, error) { return s.load(path) })
	if err != nil || len(state) > 0 {
		s.resumed++
		return state, err
	}
	if err := gather(); err != nil {
		return nil, err
	}
	return s.share(ctx, func() ([]byte, error) {
		state, err := decide()
		if err == nil && s.folder != "" {
			err = s.save(ctx, path, state)
		}
		return state, err
	})
}

// share returns to every process what produce returns in the first.
func (s *Steps) share(ctx context.Context, produce func() ([]byte, error)) (own []byte, err error) {
	if s.group.Rank() == 0 {
		if own, err = produce(); err != nil {
			return nil, err
		}
	}
	parts, err := s.group.Gather(ctx, own)
	if err != nil {
		return nil, err
	}
	return parts[0], nil
}

func (s *Steps) save(ctx context.Context, path string, state []byte) error {
	var w container.Writer
	data, err := w.Finish(stepKind, savedStep{s.fit, w.Blob(state)})
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(ctx, path, data)
}

// load returns the state after the current step, or nil if the checkpoint does not reach so far.
func (s *Steps) load(path string) ([]byte, error) {
	if s.folder == "" || s.resumed < s.done-1 {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, clearSteps(s.folder, s.done) // what follows a gap belongs to no run
	} else if err != nil {
		return nil, check.Inputf("cannot read the checkpoint: %w", err)
	}
	var saved savedStep
	r, err := container.Open(data, stepKind, &saved)
	switch {
	case err != nil:
		return nil, check.Inputf("the checkpoint %s is damaged; delete it to go on from the step before", path)
	case saved.Fit != s.fit:
		return nil, s.foreign()
	}
	return r.Blob(saved.State), r.Err()
}

func (s *Steps) foreign() error {
	return check.Inputf("%s holds the checkpoint of a fit to other rows, or with other settings or memory; "+
		"repeat that fit, or give %s an empty folder", s.folder, check.Option("Checkpoint"))
}

// Finish ends a fit. One to few rows takes no steps, so any in its checkpoint are another's.
func (s *Steps) Finish() error {
	if s.group.Rank() == 0 && s.done == 0 && Checkpointed(s.folder) > 0 {
		return s.foreign()
	}
	return nil
}

// Checkpoints returns the folder of each label's steps, which is the one given unless there are several.
func Checkpoints(folder string, labels int) []string {
	folders := slices.Repeat([]string{folder}, labels)
	for k := 0; k < labels && labels > 1 && folder != ""; k++ {
		folders[k] = filepath.Join(folder, fmt.Sprint("label-", k+1))
	}
	return folders
}

// ClearCheckpoints deletes the steps of so many labels in a folder, unless it is "".
func ClearCheckpoints(folder string, labels int) error {
	if folder == "" {
		return nil
	}
	for _, own := range Checkpoints(folder, labels) {
		if err := clearSteps(own, 0); err != nil {
			return err
		}
		if own != folder {
			_ = os.Remove(own) // which stays if another has put files there
		}
	}
	return nil
}

// clearSteps deletes the steps from the given one on.
func clearSteps(folder string, from int) error {
	for step := from; ; step++ {
		if err := os.Remove(stepPath(folder, step)); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return check.Inputf("cannot clear the checkpoint: %w", err)
		}
	}
}
