// Command shapley says how far a model's explanations are from its precise ones.
//
//	go run ./bench/shapley MODEL DATA
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

const rows = 100

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: shapley MODEL DATA")
	}
	if err := compare(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, model, data string) error {
	m, err := kernelnet.Load(model)
	if err != nil {
		return err
	}
	t, err := table.Read(ctx, data, nil)
	if err != nil {
		return err
	}
	t = t.Rows(seed.Sample(seed.Stream(0), t.Len(), rows))
	usual, err := m.Explain(ctx, t, nil)
	if err != nil {
		return err
	}
	precise, err := m.Explain(ctx, t, &kernelnet.ExplainOptions{Precise: true})
	if err != nil {
		return err
	}
	var missed, size float64
	for i, e := range precise {
		missed, size = missed+floats.Distance(usual[i].Shares, e.Shares, 1), size+floats.Norm(e.Shares, 1)
	}
	fmt.Printf("on %d rows the values differ by %.1f%% of their size\n", len(precise), 100*missed/size)
	return nil
}
