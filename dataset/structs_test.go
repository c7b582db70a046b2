package dataset

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet/fault"
)

type (
	plan    string
	day     time.Time
	cents   struct{ n int }
	audited struct {
		By   string `db:"by"`
		Name string // which the outer field hides
	}
	Address struct {
		City string `json:"city,omitempty"`
	}
)

func (c cents) Value() (driver.Value, error) {
	if c.n < 0 {
		return nil, errors.New("overdrawn")
	}
	return fmt.Sprintf("%d.%02d0", c.n/100, c.n%100), nil
}

func spelledRow(t *Table, row int) (cells []string) {
	for _, c := range t.Columns() {
		cells = append(cells, c.Name+"="+c.Text(row))
	}
	return cells
}

func TestEveryTypeOfField(t *testing.T) {
	type order struct {
		audited
		*Address
		Name    plan
		Weight  *float32 `knet:"weight" db:"kg"`
		Account sql.Null[uint64]
		Items   sql.NullInt16
		Gift    sql.NullBool
		At      time.Time
		Due     *day
		Paid    sql.NullTime
		Wait    time.Duration
		Price   *cents
		Host    netip.Addr
		Ship    *Address
		Raw     []byte
		Extra   any
		Tags    []string `json:"-"`
		secret  int
	}
	at := time.Date(2024, 1, 31, 9, 30, 0, 5e8, time.FixedZone("", 3600))
	table := must(FromStructs([]order{{
		audited{"ann", "hidden"}, &Address{" Oslo "}, "NA", new(float32(0.1)), sql.Null[uint64]{V: math.MaxUint64, Valid: true},
		sql.NullInt16{Int16: -3, Valid: true}, sql.NullBool{Valid: true}, at, new(day(at.UTC())), sql.NullTime{Time: at, Valid: true},
		1500 * time.Millisecond, &cents{1234}, netip.IPv6Loopback(), &Address{"Rome"}, []byte("007"), 15, nil, 1,
	}, {}}))
	for row, want := range []string{
		"by=ann city=Oslo Name=NA weight=0.1 Account=18446744073709551615 Items=-3 Gift=false At=2024-01-31T09:30:00.5+01:00 " +
			"Due=2024-01-31T08:30:00.5Z Paid=2024-01-31T09:30:00.5+01:00 Wait=1.5 Price=12.34 Host=::1 Ship.city=Rome Raw=007 Extra=15",
		"by= city= Name= weight= Account= Items= Gift= At= Due= Paid= Wait=0 Price= Host= Ship.city= Raw= Extra=",
	} {
		if got := strings.Join(spelledRow(table, row), " "); got != want {
			t.Errorf("row %d is\n%s, want\n%s", row, got, want)
		}
	}
	for _, name := range []string{"weight", "Items", "Wait", "Price"} {
		if c := must(table.Column(name)); c.Texts != nil {
			t.Errorf("the numbers of %s went through text: %q", name, c.Texts)
		}
	}
}

func TestCodesInStructsStayApart(t *testing.T) {
	type row struct {
		Account int64
		Zip     int `knet:",category"`
	}
	var rows []*row
	for i := range 12 {
		rows = append(rows, &row{9e17 + int64(i%3), 10 * (i % 2)})
	}
	inputs := must(NewEncoder(must(FromStructs(rows)), nil)).Inputs()
	want := [][]string{{"900000000000000000", "900000000000000001", "900000000000000002"}, {"0", "10"}}
	if !slices.EqualFunc(inputs, want, func(in Input, levels []string) bool { return slices.Equal(in.Categories, levels) }) {
		t.Errorf("the inputs are %+v", inputs)
	}
}

func TestStructsThatAreRefused(t *testing.T) {
	type node struct{ Next *node }
	refusal := func(_ *Table, err error) error { return err }
	for want, err := range map[string]error{
		"a row is a int":                              refusal(FromStructs([]int{1})),
		"no exported fields":                          refusal(FromStructs([]cents{{}})),
		"row 2 is a nil pointer":                      refusal(FromStructs([]*Address{{}, nil})),
		`column "Tags": the field Tags is a []string`: refusal(FromStructs([]struct{ Tags []string }{{}})),
		"the field Next is a *dataset.node":           refusal(FromStructs([]node{{}})),
		`row 2, column "Price": overdrawn`:            refusal(FromStructs([]struct{ Price cents }{{}, {cents{-1}}})),
		"not text in UTF-8":                           refusal(FromStructs([]struct{ Image []byte }{{[]byte{0xff}}})),
		`the option "categroy"`: refusal(FromStructs([]struct {
			Zip int `knet:"zip,categroy"`
		}{})),
		`are the column "A"`: refusal(FromStructs([]struct {
			A int
			B int `knet:"A"`
		}{})),
	} {
		expectError(t, err, fault.ErrInput, want)
	}
}

func TestValuesFollowTheReading(t *testing.T) {
	r := Reading{Missing: []string{"-999"}, Decimal: "comma"}
	table := must(r.FromValues([]string{"x"}, [][]any{{1.234}, {"1.234"}, {"1,5"}, {-999}, {"NA"}, {nil}}))
	if got := fmt.Sprint(table.Columns()[0].Numbers); got != "[1.234 1234 1.5 NaN NaN NaN]" {
		t.Errorf("the numbers are %s", got)
	}
}

func TestTagOfOptionsAloneLeavesTheNameToTheNext(t *testing.T) {
	table, err := FromStructs([]struct {
		Zip    int `knet:",category" db:"postcode"`
		Branch int `knet:",category" json:"-"`
	}{{1011, 7}})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"postcode", "Branch"}; !slices.Equal(table.Names(), want) {
		t.Errorf("the columns are %v, want %v", table.Names(), want)
	}
}

func TestZeroTimeIsMissingInAnyZone(t *testing.T) {
	table, err := FromStructs([]struct{ Sent time.Time }{{time.Time{}.In(time.FixedZone("", 3600))}})
	if err != nil {
		t.Fatal(err)
	}
	if sent := table.Columns()[0]; !sent.isMissing(0) {
		t.Errorf("it became %q", sent.Text(0))
	}
}
