package tablestat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/tablestat"
)

func ExampleMonitor_ObserveOne() {
	type Order struct{ Amount, Items int }
	var january, february []Order
	for i := range 1000 {
		january, february = append(january, Order{i * 37 % 101, i * 3 % 7}), append(february, Order{50 + i*37%101, i * 3 % 7})
	}
	ctx := context.Background()
	reference, err := dataset.FromStructs(january)
	if err != nil {
		log.Fatal(err)
	}
	monitor, err := tablestat.NewMonitor(ctx, reference, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, order := range february {
		if alarm, err := monitor.ObserveOne(ctx, order); err != nil {
			log.Fatal(err)
		} else if alarm != nil {
			fmt.Println(alarm.Columns)
		}
	}
	// Output: [Amount]
}
