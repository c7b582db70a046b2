package table

import (
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
)

func TestWideLIBSVMStaysSparse(t *testing.T) {
	const train = "+1 5000000:1 4:0.5 # unsorted\n-1\n1 qid:3 1:2\n"
	small := Options{Sparse: true, MaxMemory: 4 << 20}
	expectTable(t, train, small, "features='4:0.5 5000000:1' _ '1:2'|label=1 -1 1")
	expectTable(t, "1 0:1 2000:1\n", small, "features='0:1 2000:1'|label=1")
	for text, want := range map[string]string{
		"1 2000:1 7:1 2000:2\n": "index 2000 twice",
		"1 9999999999:1\n":      "limit",
	} {
		_, _, err := readText(t, text, small)
		expectError(t, err, fault.ErrInput, want)
	}
	_, _, err := readText(t, strings.Repeat("1 1:1 2:1 3:1 4:1 5:1 6:1 7:1 2000:1\n", 30_000), small)
	expectError(t, err, fault.ErrMemory, "--max-memory")

	table, _, _ := readText(t, train, small)
	like := must(dataset.NewEncoder(table, &dataset.EncoderOptions{Label: "label"}))
	notes := expectTable(t, "1 2:7 5000001:1\n", Options{Like: like}, "features='2:7'|label=1")
	if !strings.Contains(notes, "past the model's last column") {
		t.Errorf("the notes are %q", notes)
	}
	expectTable(t, "1 0:7\n", Options{Like: like, Format: "libsvm0"}, "features='1:7'|label=1")
	for text, want := range map[string]string{"1 0:7\n": "index 0", "1 1:1\n1 3:NaN\n": "line 2"} {
		_, _, err := readText(t, text, Options{Like: like})
		expectError(t, err, fault.ErrInput, want)
	}
}

func TestOtherLIBSVMFilesHaveColumns(t *testing.T) {
	for _, text := range []string{
		"1 9:7\n0 20:0\n\n1 3:NaN\n", "1 0:1 30:2\n0\n", "1 1:1 2:2\n0 1:3 2:4\n", "1 1000:1\n0 1:1\n", "1 2000:NaN\n0 1:1\n",
	} {
		for _, format := range []string{"libsvm", "libsvm0"} {
			if format == "libsvm0" && strings.Contains(text, "1000") { // which then has 1,001
				continue
			}
			want, _, _ := readText(t, text, Options{Format: format})
			expectTable(t, text, Options{Format: format, Sparse: true}, dump(want))
		}
	}
}
