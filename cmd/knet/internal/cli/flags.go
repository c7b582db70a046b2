package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// operands accepts exactly the named arguments, such as "MODEL", "DATA".
func operands(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing; the form is: knet %s", strings.TrimSuffix(names[len(args)], "…"), cmd.Use)
		case len(args) > len(names) && !strings.HasSuffix(strings.Join(names, ""), "…"): // the last may repeat
			return fmt.Errorf("unexpected argument %q; the form is: knet %s", args[len(names)], cmd.Use)
		}
		return nil
	}
}

// choiceFlag adds a flag that takes one of a few words, with shell completion.
func choiceFlag(cmd *cobra.Command, flags *pflag.FlagSet, value *string, name, initial, usage string, words ...string) {
	*value = initial
	flags.Var(&choice{value, words}, name, usage+": "+strings.Join(words, ", "))
	// Registering fails only for a flag that was not added.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

type choice struct {
	value *string
	words []string
}

func (c *choice) Type() string   { return "NAME" }
func (c *choice) String() string { return *c.value }

func (c *choice) Set(s string) error {
	if !slices.Contains(c.words, s) {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	*c.value = s
	return nil
}

// positive is a flag that is either above zero or, when not given, zero.
type positive float64

func (p *positive) Type() string   { return "X" }
func (p *positive) String() string { return strconv.FormatFloat(float64(*p), 'g', -1, 64) }

func (p *positive) Set(s string) error {
	v, err := strconv.ParseFloat(s, 64)
	if err != nil || !(v > 0) || math.IsInf(v, 0) {
		return errors.New("give a number above 0")
	}
	*p = positive(v)
	return nil
}

// shares is a flag such as 0.1,0.5,0.9, which may be repeated.
type shares []float64

func (l *shares) Type() string   { return "P,…" }
func (l *shares) String() string { return strings.Trim(fmt.Sprint(*l), "[]") }

func (l *shares) Set(s string) error {
	for text := range strings.SplitSeq(s, ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || !(v > 0 && v < 1) {
			return errors.New("give numbers between 0 and 1, such as 0.9 or 0.1,0.5,0.9")
		}
		*l = append(*l, v)
	}
	return nil
}

// count is the whole-number counterpart of positive.
type count int

func (c *count) Type() string   { return "N" }
func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (c *count) Set(s string) error {
	v, err := strconv.Atoi(s)
	if err != nil || v < 1 {
		return errors.New("give a whole number above 0")
	}
	*c = count(v)
	return nil
}

func addThresholdFlag(cmd *cobra.Command, t *kernelnet.Threshold) {
	cmd.Flags().Var((*threshold)(t), "threshold", "predict CLASS wherever its probability is at least P")
}

// threshold is a flag such as bad=0.1.
type threshold kernelnet.Threshold

func (t *threshold) Type() string { return "CLASS=P" }

func (t *threshold) String() string {
	if t.Class == "" {
		return ""
	}
	return fmt.Sprint(t.Class, "=", t.Probability)
}

func (t *threshold) Set(s string) error {
	class, p, ok := cell.CutNumber(s)
	switch {
	case t.Class != "":
		return errors.New("give it once; the other classes share the remaining rows")
	case !ok || !(p >= 0 && p <= 1):
		return errors.New("write CLASS=P with P from 0 to 1, as in bad=0.1")
	}
	*t = threshold{Class: class, Probability: p}
	return nil
}

// classWeights is a flag such as fraud=10,ok=1.
type classWeights map[string]float64

// balanced is the key, which no class has, of the entry "balanced" in [classWeights].
const balanced = ""

func (w *classWeights) Type() string   { return "WEIGHTS" }
func (w *classWeights) String() string { return "" }

func (w *classWeights) Set(s string) error {
	entries, err := csv.NewReader(strings.NewReader(s)).Read()
	if *w == nil {
		*w = classWeights{}
	}
	for _, entry := range entries {
		class, weight, ok := cell.CutNumber(entry)
		if !ok && entry != "balanced" {
			return errors.New("write CLASS=WEIGHT, as in fraud=10,ok=1")
		}
		(*w)[class] = weight
	}
	if errors.Is(err, io.EOF) { // of an empty list
		return nil
	}
	return err
}
