package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const root = "../.."

// TestMain puts the program on the PATH.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"knet": main}) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
