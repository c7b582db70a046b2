package knet

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

func knob(n string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+n), 64); err == nil {
		return v
	}
	return d
}

var t0 = time.Now()

func dbg(a ...any) {
	if os.Getenv("K_V") != "" {
		fmt.Println(append([]any{time.Since(t0).Round(time.Millisecond)}, a...)...)
	}
}
