//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
)

// treeFigures returns the trees' figures on a table, from the saved file or from a new run.
func treeFigures(ctx context.Context, folder, name string) (catBoost, lightGBM figures, err error) {
	var text []byte
	if *saved != "" {
		text, err = os.ReadFile(*saved)
	} else {
		cmd := exec.CommandContext(ctx, *python, "-B", "bench/peers/trees.py", folder, name)
		cmd.Env, cmd.Stderr = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"), os.Stderr
		text, err = cmd.Output()
	}
	if err == nil {
		catBoost, lightGBM, err = parseFigures(text, name)
	}
	if err != nil {
		err = fmt.Errorf("the trees' figures: %w", err)
	}
	return catBoost, lightGBM, err
}

// parseFigures finds a table in the output of bench/peers/trees.py.
func parseFigures(text []byte, name string) (catBoost, lightGBM figures, err error) {
	rows, err := parseTSV(text, "set", "catboost", "catboost_seconds", "lightgbm", "lightgbm_seconds")
	if err != nil {
		return catBoost, lightGBM, err
	}
	i := slices.IndexFunc(rows, func(row []string) bool { return row[0] == name })
	if i < 0 {
		return catBoost, lightGBM, errors.New("there are none for this table")
	}
	for j, v := range []*float64{&catBoost.loss, &catBoost.fitSeconds, &lightGBM.loss, &lightGBM.fitSeconds} {
		if *v, err = strconv.ParseFloat(rows[i][j+1], 64); err != nil {
			break
		}
	}
	return catBoost, lightGBM, err
}

// parseTSV returns the named columns of each row below the header. Lines that
// start with # are comments.
func parseTSV(text []byte, columns ...string) ([][]string, error) {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.Comment = '\t', '#'
	header, err := r.Read()
	if err != nil {
		return nil, fmt.Errorf("reading the header: %w", err)
	}
	records, err := r.ReadAll()
	rows := make([][]string, len(records))
	for _, name := range columns {
		j := slices.Index(header, name)
		if j < 0 {
			return nil, fmt.Errorf("there is no column %q", name)
		}
		for i, record := range records {
			rows[i] = append(rows[i], record[j])
		}
	}
	return rows, err
}
