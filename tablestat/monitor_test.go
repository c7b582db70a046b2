package tablestat

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

type visit struct {
	Spent        *float64
	Region, User string
	Member, Paid bool
	At           time.Time
	Unwatched    []int
}

var visitColumns = []string{"spent", "region", "user", "member", "paid", "at"}

// visits returns rows as structs, and as pandas and a database would write them to a file.
func visits(from uint64, n int, shift float64) (structs []visit, texts [][]string) {
	r := seed.Stream(from)
	for range n {
		v := visit{
			Region: []string{"east", "west", "NA"}[r.IntN(3)], User: fmt.Sprint("u", r.IntN(200)),
			Member: r.IntN(2) == 0, Paid: r.IntN(2) == 0, At: time.Unix(17e8+r.Int64N(1e7), 0).UTC(),
		}
		spent := ""
		if r.IntN(10) > 0 {
			v.Spent = new(r.NormFloat64() + shift)
			spent = fmt.Sprint(*v.Spent)
		}
		member, paid := map[bool]string{true: "True", false: "False"}, map[bool]string{true: "1", false: "0"}
		structs = append(structs, v)
		texts = append(texts, []string{spent, v.Region, v.User, member[v.Member], paid[v.Paid], v.At.Format(time.DateTime)})
	}
	return structs, texts
}

func watchVisits(t *testing.T) *Monitor {
	_, reference := visits(1, 600, 0)
	return must(NewMonitor(t.Context(), must(dataset.FromRecords(visitColumns, reference)), nil))
}

func TestAfterDecimalCommasARecordsLonePointIsRefused(t *testing.T) {
	var records [][]string
	for i := range 50 {
		records = append(records, []string{fmt.Sprintf("%d,%d", i*7%23, i%10)})
	}
	m := must(NewMonitor(t.Context(), must(dataset.FromRecords([]string{"price"}, records)), nil))
	must(m.ObserveOne(t.Context(), map[string]string{"price": "1,500"}))
	_, err := m.ObserveOne(t.Context(), map[string]string{"price": "1.500"})
	if !strings.Contains(fmt.Sprint(err), "thousands separator") || m.Rows() != 1 {
		t.Errorf("got the error %v after %d rows", err, m.Rows())
	}
}

func TestRecordsOneByOneAreLikeTheirFile(t *testing.T) {
	byTable, byStruct, byText, byWords := watchVisits(t), watchVisits(t), watchVisits(t), watchVisits(t)
	for stretch, shift := range []float64{0, 3} {
		structs, texts := visits(uint64(2+stretch), 200, shift)
		var want, got []string
		for _, alarm := range must(byTable.Observe(t.Context(), must(dataset.FromRecords(visitColumns, texts)))) {
			want = append(want, fmt.Sprintf("row %d%v", alarm.Row, alarm.Columns))
		}
		must(byWords.Observe(t.Context(), must(dataset.Reading{NotMissing: []string{"NA"}}.FromRecords(visitColumns, texts))))
		for i := range structs {
			if alarm := must(byStruct.ObserveOne(t.Context(), &structs[i])); alarm != nil {
				got = append(got, fmt.Sprint(alarm.Place, alarm.Columns))
			}
			record := map[string]string{}
			for j, name := range visitColumns {
				record[name] = texts[i][j]
			}
			must(byText.ObserveOne(t.Context(), record))
		}
		if len(want) != stretch || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("a shift of %v raises %q one by one, and %q as a table", shift, got, want)
		}
	}
	for name, m := range map[string]*Monitor{"structs": byStruct, "texts": byText, "a table in which NA is a word": byWords} {
		if !bytes.Equal(must(m.MarshalBinary()), must(byTable.MarshalBinary())) {
			t.Errorf("the state after %s is not that after tables", name)
		}
	}
}

func TestHandlersShareAMonitor(t *testing.T) {
	m := watchVisits(t)
	structs, _ := visits(2, 50, 0)
	var handlers sync.WaitGroup
	for _, v := range structs {
		handlers.Go(func() {
			must(m.ObserveOne(t.Context(), v))
			m.Standing()
		})
	}
	handlers.Wait()
	for want, record := range map[string]any{`lacks column "spent"`: map[string]any{}, "holds no row": (*visit)(nil)} {
		if _, err := m.ObserveOne(t.Context(), record); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if m.Rows() != len(structs) {
		t.Errorf("the monitor saw %d rows of %d", m.Rows(), len(structs))
	}
}
