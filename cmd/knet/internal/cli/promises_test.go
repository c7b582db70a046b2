package cli

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"
)

// TestFlagsAreKept compares each command's flags, with their short forms and the
// words that they take, against testdata/flags.txt. That file may only grow.
func TestFlagsAreKept(t *testing.T) {
	text, err := os.ReadFile("testdata/flags.txt")
	if err != nil {
		t.Fatal(err)
	}
	var recorded, present []string
	for line := range strings.Lines(string(text)) {
		command, flags, _ := strings.Cut(line, ":")
		for flag := range strings.FieldsSeq(flags) {
			recorded = append(recorded, command+" "+flag)
		}
	}
	root := new(app).rootCommand()
	for _, cmd := range append(root.Commands(), root) {
		present = append(present, cmd.Name()+" --help")
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			flag := cmd.Name() + " --" + f.Name
			present = append(present, flag)
			if f.Shorthand != "" {
				present = append(present, cmd.Name()+" -"+f.Shorthand)
			}
			if c, ok := f.Value.(*choice); ok {
				for _, word := range c.words {
					present = append(present, flag+"="+word)
				}
			}
		})
	}
	if gone := without(recorded, present); len(gone) > 0 {
		t.Errorf("users rely on %q", gone)
	}
	if added := without(present, recorded); len(added) > 0 {
		t.Errorf("add %q to testdata/flags.txt", added)
	}
}

// wantKeys is "keys KEY...": the JSON object on standard output must have exactly
// those keys. A nested one is written a.b, whether a is an object or a list of them.
func wantKeys(ts *testscript.TestScript, _ bool, args []string) {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	found := map[string]bool{}
	if !slices.Contains(strings.Fields(strings.Join(args, " ")), "notes") {
		delete(object, "notes") // which any result may have
	}
	collectKeys(found, "", object)
	got, want := slices.Sorted(maps.Keys(found)), strings.Fields(strings.Join(args, " "))
	if gone, added := without(want, got), without(got, want); len(gone)+len(added) > 0 {
		ts.Fatalf("keys missing: %v; keys not recorded: %v", gone, added)
	}
}

func collectKeys(found map[string]bool, path string, v any) {
	switch v := v.(type) {
	case map[string]any:
		delete(found, path)
		for key, inner := range v {
			key = strings.TrimPrefix(path+"."+key, ".")
			found[key] = true
			collectKeys(found, key, inner)
		}
	case []any:
		for _, inner := range v {
			collectKeys(found, path, inner)
		}
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}
