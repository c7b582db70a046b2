package kernelnet_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestLibraryPageShowsTheExamples(t *testing.T) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	examples := squeeze(string(readFile(t, "example_test.go")))
	blocks := regexp.MustCompile("(?s)```go(.*?)```").FindAllSubmatch(readFile(t, "docs/library.md"), -1)
	if len(blocks) == 0 {
		t.Error("docs/library.md shows no code")
	}
	for _, block := range blocks {
		if !strings.Contains(examples, squeeze(string(block[1]))) {
			t.Errorf("this code is not in example_test.go:%s", block[1])
		}
	}
}
