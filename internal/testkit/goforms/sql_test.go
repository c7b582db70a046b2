//go:build libsqlite3

package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-sqlite3"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

// parcels returns a database of 60 rows, and the same rows as a CSV file has them.
func parcels(t *testing.T) (*sql.DB, *dataset.Table) {
	db := must(sql.Open("sqlite3", filepath.Join(t.TempDir(), "parcels.db")))
	t.Cleanup(func() {
		if db.Stats().InUse > 0 {
			t.Error("a query was left open")
		}
		db.Close()
	})
	must(db.Exec("CREATE TABLE parcels (kg REAL, account INTEGER, zip TEXT, sent DATE, days INTEGER)"))
	var records [][]string
	for i := range 60 {
		r := []string{
			fmt.Sprint(float64(i*7%20) / 8), fmt.Sprint(int64(9e17) + int64(i%3)), []string{"01", "1"}[i%2],
			fmt.Sprintf("2024-03-%02d", 1+i*11%30), fmt.Sprint(i*7%20 + 5*(i%3) + 9*(i%2)),
		}
		if i%13 < 4 {
			r[i%13] = ""
		}
		must(db.Exec("INSERT INTO parcels VALUES (NULLIF(?, ''), NULLIF(?, ''), NULLIF(?, ''), NULLIF(?, ''), ?)", r[0], r[1], r[2], r[3], r[4]))
		records = append(records, r)
	}
	return db, must(dataset.FromRecords([]string{"kg", "account", "zip", "sent", "days"}, records))
}

func TestNumbersAndTheirBytesGiveTheModelOfTheFile(t *testing.T) {
	db, file := parcels(t)
	options := &kernelnet.Options{Effort: 1, Task: dataset.Regress}
	want := must(must(kernelnet.Fit(t.Context(), file, options)).MarshalBinary())
	for _, columns := range []string{"*", "CAST(kg AS BLOB) kg, CAST(account AS BLOB) account, CAST(zip AS BLOB) zip, sent, CAST(days AS BLOB) days"} {
		table := must(dataset.FromSQL(must(db.Query("SELECT " + columns + " FROM parcels"))))
		if !bytes.Equal(must(must(kernelnet.Fit(t.Context(), table, options)).MarshalBinary()), want) {
			t.Errorf("SELECT %s gives another model than the file", columns)
		}
	}
}

func TestAFailedQueryIsNotItsLastRow(t *testing.T) {
	db, _ := parcels(t)
	const overflows = "SELECT kg, abs(CASE rowid WHEN 41 THEN -9223372036854775808 ELSE days END) days FROM parcels"
	table, errWhole := dataset.FromSQL(must(db.Query(overflows)))
	model, errBatches := kernelnet.FitStream(t.Context(), dataset.SQLBatches(must(db.Query(overflows)), 20), nil)
	for _, err := range []error{errWhole, errBatches} {
		if _, ok := errors.AsType[sqlite3.Error](err); !ok || !strings.Contains(err.Error(), "row 41") || table != nil || model != nil {
			t.Errorf("got the error %v, with the table %v and the model %v", err, table, model)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range dataset.SQLBatches(must(db.QueryContext(ctx, "SELECT a.* FROM parcels a, parcels b, parcels c, parcels d")), 20) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("a cancelled query ends with %v", last)
	}
}

func TestBatches(t *testing.T) {
	db, _ := parcels(t)
	for size, want := range map[int][]int{25: {25, 25, 10}, 30: {30, 30}, 100: {60}} {
		var got []int
		for table, err := range dataset.SQLBatches(must(db.Query("SELECT * FROM parcels")), size) {
			if place := must(table, err).Place(0); !strings.HasSuffix(place, fmt.Sprint(" ", 1+size*len(got))) {
				t.Errorf("batch %d of %d rows starts at %s", len(got), size, place)
			}
			got = append(got, table.Len())
		}
		if !slices.Equal(got, want) {
			t.Errorf("the batches have %v rows, want %v", got, want)
		}
	}
	if none := must(dataset.FromSQL(must(db.Query("SELECT kg, days FROM parcels WHERE 0")))); none.Len() != 0 || len(none.Names()) != 2 {
		t.Errorf("no rows give a table of %d, with the columns %q", none.Len(), none.Names())
	}
}

func TestQueriesThatAreRefused(t *testing.T) {
	db, _ := parcels(t)
	for columns, want := range map[string]string{
		"kg, x'ff00' photo": `row 1, column "photo": the bytes are not text`,
		"kg, days kg":       `both named "kg"`,
	} {
		if _, err := dataset.FromSQL(must(db.Query("SELECT " + columns + " FROM parcels"))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("SELECT %s gives %v, want %s", columns, err, want)
		}
	}
}
