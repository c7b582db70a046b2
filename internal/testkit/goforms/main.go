//go:build libsqlite3

// Goforms is Go's part in python/tests/test_forms.py. It reads that test's table from SQLite in each
// of Go's forms, and prints as JSON what a given model, and one fitted to each form, predict.
//
//	goforms DATABASE MODEL
//
// Its tag links the system's SQLite, and keeps the driver out of every other build.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"log"
	"os"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
)

type (
	region string
	when   struct {
		At    *time.Time   `db:"at"`
		Day   sql.NullTime `db:"day"`
		Month string       `db:"month"`
	}
	order struct {
		Region region `knet:"region"`
		when
		Account sql.NullInt64  `json:"account"`
		Plan    sql.NullString `knet:"plan,category"`
		Wait    time.Duration  `knet:"wait"`
		Gift    bool           `knet:"gift"`
		Price   *float32       `knet:"price"`
		Y       float64        `knet:"y"`
	}
)

const (
	typed = "SELECT region, at, day, month, account, plan, wait, gift, price, y FROM orders"
	// As MySQL's text protocol sends them.
	asBytes = `SELECT CAST(region AS BLOB) region, CAST(at AS BLOB) at, CAST(day AS BLOB) day, month, CAST(account AS BLOB) account,
		plan, CAST(wait AS BLOB) wait, gift, CAST(price AS BLOB) price, CAST(y AS BLOB) y FROM orders`
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func scan(rows *sql.Rows) (orders []order, err error) {
	for rows.Next() {
		var o order
		if err := rows.Scan(&o.Region, &o.At, &o.Day, &o.Month, &o.Account, &o.Plan, &o.Wait, &o.Gift, &o.Price, &o.Y); err != nil {
			return nil, err
		}
		o.Wait *= time.Second
		orders = append(orders, o)
	}
	return orders, rows.Err()
}

func main() {
	ctx, db, given := context.Background(), must(sql.Open("sqlite3", os.Args[1])), must(kernelnet.Load(os.Args[2]))
	options := &kernelnet.Options{Effort: 1, Task: dataset.Regress, Backend: auto.Default().WithThreads(1)}
	orders, got := must(scan(must(db.Query(typed)))), map[string][]float64{}
	forms := map[string]*dataset.Table{
		"structs":        must(dataset.FromStructs(orders)),
		"query":          must(dataset.FromSQL(must(db.Query(typed)))),
		"query of bytes": must(dataset.FromSQL(must(db.Query(asBytes)))),
	}
	for name, t := range forms {
		got["predict "+name] = must(given.Predict(ctx, t, nil)).Values
		got["fit "+name] = must(must(kernelnet.Fit(ctx, t, options)).Predict(ctx, forms["structs"], nil)).Values
	}
	streamed := must(kernelnet.FitStream(ctx, dataset.SQLBatches(must(db.Query(typed)), 64), options))
	got["fit batches"] = must(streamed.Predict(ctx, forms["query"], nil)).Values
	for _, o := range orders {
		got["one struct"] = append(got["one struct"], must(given.PredictOne(ctx, o, nil)).Value)
	}
	os.Stdout.Write(must(json.Marshal(got)))
}
