package table

import (
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
)

func TestLabelsFromASecondFile(t *testing.T) {
	const rows = "v\n1\n2\n3\n"
	for _, test := range []struct{ labels, want, note string }{
		{"oak\nelm\noak\n", "label='oak' 'elm' 'oak'", ""},
		{"tree\noak\nelm\nelm\n", "tree='oak' 'elm' 'elm'", ""},
		{"oak\nelm\nelm\n", "label='oak' 'elm' 'elm'", "as a label"},
		{"red oak\nwych elm\nred oak\n", "label='red oak' 'wych elm' 'red oak'", ""},
		{"\"x\"\n\"1\" \"oak\"\n\"2\" \"elm\"\n\"3\" \"elm\"\n", "x='oak' 'elm' 'elm'", "row index"},
		{"0\n5\n6\n5\n", "label=5 6 5", "as a header"},
	} {
		notes := expectTable(t, rows, Options{Labels: writeFile(t, t.TempDir(), "y", test.labels)}, "v=1 2 3|"+test.want)
		if !strings.Contains(notes, test.note) {
			t.Errorf("%q: the notes %q lack %q", test.labels, notes, test.note)
		}
	}
	for _, wrong := range []string{"class\noak\nelm\n", "height\n5\n6\n", "4\n5\n6\n5\n", "oak\nelm\n"} {
		_, _, err := readText(t, rows, Options{Labels: writeFile(t, t.TempDir(), "y", wrong)})
		expectError(t, err, fault.ErrInput, "one label a row")
	}
}
