//go:build unix && !race && !noasm && !netlib

// The examples fit whole models, so one build is enough, and the race detector would take minutes.

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A block is some fenced text of a page.
type block struct{ language, text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")

// userPages returns the blocks of each page that the promise to users covers.
func userPages() map[string][]block {
	pages := map[string][]block{}
	for _, path := range append(must(filepath.Glob(root+"/docs/*.md")), root+"/README.md") {
		if name := strings.TrimSuffix(filepath.Base(path), ".md"); name != "architecture" {
			for _, match := range fenced.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
				pages[name] = append(pages[name], block{match[1], match[2]})
			}
		}
	}
	return pages
}

// TestGoOfTheDocs requires each snippet to stand in an example, which go test compiles and runs.
func TestGoOfTheDocs(t *testing.T) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	var examples string
	for _, pattern := range []string{"/example*_test.go", "/*/example*_test.go"} {
		for _, path := range must(filepath.Glob(root + pattern)) {
			examples += squeeze(string(must(os.ReadFile(path))))
		}
	}
	found := 0
	for page, blocks := range userPages() {
		for _, b := range blocks {
			if b.language != "go" {
				continue
			}
			if found++; !strings.Contains(examples, squeeze(b.text)) {
				t.Errorf("this code from %s.md is in no example*_test.go:\n%s", page, b.text)
			}
		}
	}
	if found == 0 {
		t.Error("the docs show no Go")
	}
}

var (
	// otherTools start the lines that build, install or measure the project, which other steps of CI do.
	otherTools = regexp.MustCompile(`(?m)^(\w+=\S+ )*(go|pip|python|apt-get|mpiexec\S*|scripts/\S+|/usr/bin/time) (.*\\\n)*.*$`)
	background = regexp.MustCompile(`(?m)^(knet serve .*) &$`)
	csvHeader  = regexp.MustCompile(`^\w+(,[\w.]+)+\n`)
)

// TestShellOfTheDocs types each page's commands into one shell, in order. They must succeed, and
// print the CSV header that the page shows after them, or all that it shows in a console block.
func TestShellOfTheDocs(t *testing.T) {
	for page, blocks := range userPages() {
		if !slices.ContainsFunc(blocks, func(b block) bool { return b.language == "sh" }) {
			continue
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			for _, tool := range []string{"bash", "curl", "svm-train"} {
				needed := tool == "bash" || strings.Contains(fmt.Sprint(blocks), tool+" ")
				if _, err := exec.LookPath(tool); needed && err != nil {
					t.Skip(err)
				}
			}
			for i, got := range typeIn(t, page, blocks) {
				switch b := blocks[i]; {
				case b.language == "console":
					if _, want, _ := strings.Cut(b.text, "\n"); got != want {
						t.Errorf("the page shows\n%s\nand the program prints\n%s", b.text, got)
					}
				case b.language == "sh" && i+1 < len(blocks) && blocks[i+1].language == "text":
					if header := csvHeader.FindString(blocks[i+1].text); !strings.Contains("\n"+got, "\n"+header) {
						t.Errorf("%sshould print %sand prints\n%s", b.text, header, got)
					}
				}
			}
		})
	}
}

// typeIn runs the blocks after testdata/reader.sh, and returns the output of each.
func typeIn(t *testing.T, page string, blocks []block) []string {
	script := string(must(os.ReadFile("testdata/reader.sh")))
	for i, b := range blocks {
		switch b.language {
		case "sh":
			text := otherTools.ReplaceAllString(strings.ReplaceAll(b.text, "go run ./cmd/knet", "knet"), ":")
			script += fmt.Sprintf("{\n%s} > output%d\n", background.ReplaceAllString(text, "$1"), i)
		case "console":
			command, _, _ := strings.Cut(strings.TrimPrefix(b.text, "$ "), "\n")
			script += fmt.Sprintf("%s > output%d 2>&1 || true\n", command, i)
		}
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script, "reader", page)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), time.Second
	if log, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s\nIf the page takes a file of the reader's, make one in testdata/reader.sh.", err, log)
	}
	outputs := make([]string, len(blocks))
	for i := range blocks {
		text, _ := os.ReadFile(filepath.Join(cmd.Dir, fmt.Sprint("output", i))) // other languages have none
		outputs[i] = string(text)
	}
	return outputs
}
