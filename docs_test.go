package kernelnet_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestPagesShowTheExamples(t *testing.T) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	for page, source := range map[string]string{"docs/library.md": "example_test.go", "README.md": "readme_test.go"} {
		examples := squeeze(string(readFile(t, source)))
		blocks := regexp.MustCompile("(?s)```go(.*?)```").FindAllSubmatch(readFile(t, page), -1)
		if len(blocks) == 0 {
			t.Errorf("%s shows no code", page)
		}
		for _, block := range blocks {
			if !strings.Contains(examples, squeeze(string(block[1]))) {
				t.Errorf("this code from %s is not in %s:%s", page, source, block[1])
			}
		}
	}
}
