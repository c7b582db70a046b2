package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

func (s *suite) printHeading() {
	chosen := auto.Explain()
	fmt.Printf("- machine: %s, %d threads\n", chosen.CPU, s.threads)
	fmt.Printf("- kernelnet: %s, vector level %s, OpenBLAS kernel %s\n", runtime.Version(), chosen.SIMD, cmp.Or(chosen.BLASCore, "none"))
	if err := attempt(func() { fmt.Printf("- peers: %s\n", s.peer("describe", nil)[0].Side) }); err != nil {
		fmt.Fprintf(os.Stderr, "the peers do not run; see bench/peers/setup: %v\n", err)
	}
	if s.small {
		fmt.Println("- inputs are tiny, so neither the ratios nor the accuracies mean anything")
	}
	fmt.Print("\n| work | side | seconds | against | seconds | ratio | goal | answers |\n|---|---|--:|---|--:|--:|---|---|\n")
}

// judge describes two answers, and says whether they agree.
type judge func(ours, theirs []float64) (text string, agree bool)

// compare prints a row for each of our timings against the other side's, which may be none.
func (s *suite) compare(work string, ours []timing, other timing, j judge) {
	for _, t := range ours {
		text, agree := j(t.Answer, other.Answer)
		if !agree {
			text = "**disagree:** " + text
			s.faults++
		}
		ratio, goal := other.Seconds/t.Seconds, ""
		if ratio < s.goal {
			goal = fmt.Sprintf("**%v, missed**", s.goal)
		} else if s.goal > 0 {
			goal = fmt.Sprintf("%v, met", s.goal)
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %s | %s |\n",
			work, t.Side, figure(t.Seconds), other.Side, figure(other.Seconds), figure(ratio), goal, text)
	}
}

// compareBackends prints the pure backend against netlib, if both ran.
func (s *suite) compareBackends(work string, ours []timing, j judge) {
	if len(ours) == 2 {
		s.compare(work, ours[:1], ours[1], j)
	}
}

// figure writes three significant digits, without an exponent. Zero is a blank.
func figure(v float64) string {
	if v == 0 {
		return ""
	}
	return fmt.Sprintf("%.*f", max(0, min(9, 2-int(math.Floor(math.Log10(v))))), v)
}

func peakText(peak float64) string {
	if math.IsNaN(peak) {
		return "peak memory not measured"
	}
	return "peak " + memory.Format(peak)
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
		text, _ := accuracies(truth)(ours, theirs)
		return fmt.Sprintf("%.2f%% of labels equal; %s", 100*same, text), same >= 0.99
	}
}

// accuracies describes the labels of different classifiers, which need not agree.
func accuracies(truth []int) judge {
	return func(ours, theirs []float64) (string, bool) {
		return fmt.Sprintf("accuracy %.4f against %.4f", sets.Accuracy(ours, numbers(truth)), sets.Accuracy(theirs, numbers(truth))), true
	}
}

func numbers(labels []int) []float64 {
	v := make([]float64, len(labels))
	for i, label := range labels {
		v[i] = float64(label)
	}
	return v
}
