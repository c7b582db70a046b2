package kernelnet_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

type Parcel struct {
	ID     int64    `knet:"-"`
	Weight *float64 `knet:"kg"`
	Depot  int      `knet:"depot,category"`
	Late   bool     `knet:"late"`
}

// Train on structs, and predict for one.
func Example_structs() {
	ctx := context.Background()
	var parcels []Parcel
	for i := range 60 {
		parcels = append(parcels, Parcel{int64(i), new(float64(i * 7 % 20)), 10 * (i % 3), i*7%20 >= 10})
	}
	table, err := dataset.FromStructs(parcels)
	if err != nil {
		log.Fatal(err)
	}
	model, err := kernelnet.Fit(ctx, table, &kernelnet.Options{Label: "late"})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.PredictOne(ctx, Parcel{Weight: new(18.5), Depot: 40}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Class, p.Unseen)
	// Output: true [depot]
}

var db *sql.DB // opened with any driver

// Train on the rows of a query.
func Example_query() {
	ctx := context.Background()
	rows, err := db.QueryContext(ctx, "SELECT kg, depot, sent, late FROM parcels")
	if err != nil {
		log.Fatal(err)
	}
	model, err := kernelnet.FitStream(ctx, dataset.SQLBatches(rows, 10_000), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Classes())
}
