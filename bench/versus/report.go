package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
)

func (s *suite) printHeading() {
	chosen := auto.Explain()
	fmt.Printf("- machine: %s, %d threads\n", chosen.CPU, s.threads)
	fmt.Printf("- kernelnet: %s, vector level %s, OpenBLAS kernel %s\n", runtime.Version(), chosen.SIMD, cmp.Or(chosen.BLASCore, "none"))
	if peers, err := s.peer("describe", nil); err != nil {
		fmt.Fprintf(os.Stderr, "the peers do not run; see bench/peers/setup: %v\n", err)
	} else {
		fmt.Printf("- peers: %s\n", peers[0].Side)
	}
	if s.small {
		fmt.Println("- inputs are tiny, so neither the ratios nor the accuracies mean anything")
	}
	fmt.Print("\n| work | side | seconds | against | seconds | ratio | target | answers |\n|---|---|--:|---|--:|--:|---|---|\n")
}

func printRow(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

// goal is a target for the ratio of the other side's time to ours. A zero field is none.
type goal struct {
	atLeast, atMost float64
	eitherBuild     bool // otherwise only the backend that start-up picks has a target
}

func (g goal) verdict(side string, ratio float64) string {
	switch {
	case !strings.HasPrefix(side, auto.Explain().Backend) && !g.eitherBuild:
		return ""
	case g.atLeast > 0:
		return fmt.Sprintf("≥ %v: %s", g.atLeast, met(ratio >= g.atLeast))
	case g.atMost > 0:
		return fmt.Sprintf("≤ %v: %s", g.atMost, met(ratio <= g.atMost))
	}
	return ""
}

func met(ok bool) string {
	if ok {
		return "met"
	}
	return "**missed**"
}

// judge describes two answers, and says whether they agree.
type judge func(ours, theirs []float64) (text string, agree bool)

// compare prints a row for each of our timings against the other side's.
func (s *suite) compare(work string, ours []timing, other timing, g goal, j judge) {
	for _, t := range ours {
		text, agree := j(t.Answer, other.Answer)
		if !agree {
			text = "**disagree:** " + text
			s.faults++
		}
		ratio := other.Seconds / t.Seconds
		printRow(work, t.Side, figure(t.Seconds), other.Side, figure(other.Seconds), figure(ratio), g.verdict(t.Side, ratio), text)
	}
}

// compareBackends prints the pure backend against netlib, if both ran.
func (s *suite) compareBackends(work string, ours []timing, atLeast float64, j judge) {
	if len(ours) == 2 {
		s.compare(work, ours[:1], ours[1], goal{atLeast: atLeast, eitherBuild: true}, j)
	}
}

// figure writes three significant digits, without an exponent.
func figure(v float64) string {
	return fmt.Sprintf("%.*f", max(0, min(9, 2-int(math.Floor(math.Log10(v))))), v)
}

// within judges numbers that should differ by at most the tolerance.
func within(tolerance float64) judge {
	return func(ours, theirs []float64) (string, bool) {
		if len(ours) != len(theirs) {
			return fmt.Sprintf("%d values against %d", len(ours), len(theirs)), false
		}
		gap := floats.Distance(ours, theirs, math.Inf(1))
		return fmt.Sprintf("differ by %.1g", gap), gap <= tolerance && !floats.HasNaN(ours)
	}
}

// sameLoss judges two runs of one fit, in which rounding may have turned a near-tie.
func sameLoss(ours, theirs []float64) (string, bool) {
	return fmt.Sprintf("loss %.6g against %.6g", ours[0], theirs[0]), math.Abs(ours[0]-theirs[0]) <= 0.01*theirs[0]
}

// sameLabels judges two runs of one classifier.
func sameLabels(truth []int) judge {
	return func(ours, theirs []float64) (string, bool) {
		same := sets.Accuracy(ours, theirs)
		return fmt.Sprintf("%.2f%% of labels equal; %s", 100*same, accuracies(truth, ours, theirs)), same >= 0.99
	}
}

// accurate judges the labels of different classifiers, which need not agree. Ours
// have a target for accuracy.
func accurate(truth []int, atLeast float64) judge {
	return func(ours, theirs []float64) (string, bool) {
		verdict := met(sets.Accuracy(ours, numbers(truth)) >= atLeast)
		return fmt.Sprintf("%s (≥ %v: %s)", accuracies(truth, ours, theirs), atLeast, verdict), true
	}
}

func accuracies(truth []int, ours, theirs []float64) string {
	return fmt.Sprintf("accuracy %.4f against %.4f", sets.Accuracy(ours, numbers(truth)), sets.Accuracy(theirs, numbers(truth)))
}

func numbers(labels []int) []float64 {
	v := make([]float64, len(labels))
	for i, label := range labels {
		v[i] = float64(label)
	}
	return v
}
