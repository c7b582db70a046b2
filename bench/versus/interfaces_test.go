package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandAndCallHasARow(t *testing.T) {
	t.Chdir("../..")
	found := func(pattern, expression string) (names []string) {
		for _, path := range must(filepath.Glob(pattern)) {
			for _, match := range regexp.MustCompile(expression).FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
				names = append(names, match[1])
			}
		}
		if names == nil {
			t.Fatalf("%s has nothing like %s", pattern, expression)
		}
		return names
	}
	rows := interfaceRows(interfacesDir)
	for prefix, names := range map[string][]string{
		"command-": found("cmd/knet/internal/cli/*.go", `\bUse: +"(\w+)`),
		"python-":  found("python/src/kernelnet/__init__.py", `(?m)^    "(\w+)",$`),
	} {
		for _, name := range names {
			// The server has a row for each route, and the others are results.
			exempt := slices.Contains([]string{"knet", "help", "serve", "Alarm", "Explanation", "HSICResult", "MMDResult", "Report"}, name)
			if !exempt && !slices.ContainsFunc(rows, func(c comparison) bool { return strings.HasPrefix(c.name+"-", prefix+name+"-") }) {
				t.Errorf("%s has no row %s%s", interfacesDir, prefix, name)
			}
		}
	}
}
