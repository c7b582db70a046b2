package dataset

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestAConcealedEncoderEncodesAlikeAndSavesNoID(t *testing.T) {
	names := []string{"email", "account", "long", "street", "patient", "plan"}
	var train [][]string
	for i := range 200 {
		train = append(train, []string{
			fmt.Sprintf("Person%d@example.com", i%10), fmt.Sprintf("0%d", 731200+i%40), fmt.Sprintf("9007199254740993%02d", i%40),
			fmt.Sprintf("%d Linden Road", i%5), fmt.Sprintf("case-%02d", i%20), []string{"basic", "gold"}[i%2],
		})
	}
	test := append([][]string{
		{"PERSON3@example.com", "731203", "900719925474099303", "3  linden road", "CASE-07", "Gold"},
		{"nobody@example.com", "731203.0", "900719925474099399", "", "case-77", "silver"},
		{"", "NA", "", "9 Linden Road", "", ""},
	}, train[:40]...)
	table, err := FromRecords(names, train)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := FromRecords(names, test)
	if err != nil {
		t.Fatal(err)
	}
	for _, every := range []bool{false, true} {
		plain, err := NewEncoder(table, &EncoderOptions{Categorical: names, EveryColumn: every})
		if err != nil {
			t.Fatal(err)
		}
		saved, err := plain.Concealed().MarshalBinary()
		var loaded Encoder
		if err != nil || loaded.UnmarshalBinary(saved) != nil {
			t.Fatalf("saving and loading: %v", err)
		}
		for _, part := range strings.Fields("example 7312 9007199 linden case-") {
			if bytes.Contains(bytes.ToLower(saved), []byte(part)) {
				t.Errorf("the file holds %q", part)
			}
		}
		want, _ := plain.Encode(rows, nil)
		if got, err := loaded.Concealed().Encode(rows, nil); err != nil || !mat.Equal(got, want) {
			t.Errorf("the encodings differ (%v)", err)
		}
		if last := loaded.Names()[loaded.Width()-1]; last != "plan=gold" {
			t.Errorf("the last column is %s", last)
		}
	}
}
