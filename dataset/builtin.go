package dataset

import (
	"compress/gzip"
	"embed"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

//go:embed data/*.csv.gz
var files embed.FS

// BuiltinNames returns the names that [Builtin] knows.
func BuiltinNames() []string {
	return []string{"adversarial", "claims", "credit", "diabetes", "digits", "iris", "random", "rings", "shops", "spiral", "wdbc", "wine"}
}

// Builtin returns a data set whose last column is its label:
//
//   - wine: 178 wines of 3 cultivars (M. Forina et al.; Stefan Aeberhard)
//   - iris: 150 flowers of 3 species (Edgar Anderson; R. A. Fisher)
//   - wdbc: 569 breast tumours (W. H. Wolberg, W. N. Street, O. L. Mangasarian)
//   - digits: 1,797 8×8 images of digits (E. Alpaydin, C. Kaynak)
//   - diabetes: 442 patients, with a numeric target (B. Efron, T. Hastie,
//     I. Johnstone, R. Tibshirani)
//   - spiral, adversarial, random and rings: 1,200, 80, 60 and 2,000 rows from
//     the generators of those names, with seed 0
//   - shops: the made-up weekly sales of 12 shops over four years
//   - claims and credit: 8,000 made-up motor policies, and 4,000 made-up loans
//
// docs/credits.md gives the sources and their licence.
func Builtin(name string) (*Table, error) {
	switch name {
	case "spiral":
		return Spiral(1200, 0), nil
	case "adversarial":
		return Adversarial(80, 0), nil
	case "random":
		return Random(60, 0), nil
	case "rings":
		return Rings(2000, 0), nil
	case "shops":
		return shops()
	case "claims":
		return claims()
	case "credit":
		return credit()
	}
	file, err := files.Open("data/" + name + ".csv.gz")
	if err != nil {
		return nil, check.Inputf("there is no built-in data set %s; choose one of %s",
			cell.Quote(name), strings.Join(BuiltinNames(), ", "))
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(text).ReadAll()
	if err != nil {
		return nil, err
	}
	return builtin(name, records[0], records[1:])
}

func builtin(name string, columns []string, records [][]string) (*Table, error) {
	t, err := FromRecords(columns, records)
	if err != nil {
		return nil, err
	}
	return t.WithSource("builtin:"+name, nil), nil
}

// Spiral returns n points in the plane on three interleaved arms, labelled by arm.
func Spiral(n int, seed uint64) *Table {
	return generate("spiral", n, 2, seed, func(rng *rand.Rand, i int, x []float64) int {
		arm := i % 3
		radius := 0.3 + 1.7*rng.Float64()
		angle := 2*math.Pi/3*float64(arm) - 1.4*radius + 0.16*rng.NormFloat64()
		x[0], x[1] = radius*math.Cos(angle), radius*math.Sin(angle)
		return arm
	})
}

// Adversarial returns n points in the unit square, as near-identical pairs with
// opposite labels. It can be memorised but not learned.
func Adversarial(n int, seed uint64) *Table {
	return generate("adversarial", n, 2, seed, func(rng *rand.Rand, i int, x []float64) int {
		for j := range x {
			if i%2 == 0 {
				x[j] = rng.Float64()
			} else {
				x[j] += 0.01 * rng.NormFloat64()
			}
		}
		return i % 2
	})
}

// Random returns n standard normal points in three dimensions, with two labels
// that do not depend on them.
func Random(n int, seed uint64) *Table {
	return generate("random", n, 3, seed, func(rng *rand.Rand, i int, x []float64) int {
		for j := range x {
			x[j] = rng.NormFloat64()
		}
		return 2 * i / n
	})
}

// Rings returns n rows of 20 standard normal columns, x1 to x20. The class is
// x3² + x11² cut at 0.8 and 2.2: three touching rings hidden in noise.
func Rings(n int, seed uint64) *Table {
	return generate("rings", n, 20, seed, func(rng *rand.Rand, _ int, x []float64) int {
		for j := range x {
			x[j] = rng.NormFloat64()
		}
		switch squared := x[2]*x[2] + x[10]*x[10]; {
		case squared < 0.8:
			return 0
		case squared < 2.2:
			return 1
		}
		return 2
	})
}

// shops has a trend, a yearly season, a level for each shop, and a shock that all share in each week.
func shops() (*Table, error) {
	const count, weeks, weeksPerYear = 12, 208, 52.18
	rng := seed.Stream(0)
	var records [][]string
	for week := range weeks {
		monday, years := time.Date(2021, 1, 4+7*week, 0, 0, 0, 0, time.UTC), float64(week)/weeksPerYear
		shared := 400 + 45*years - 70*math.Cos(2*math.Pi*years) + 10*rng.NormFloat64()
		for shop := range count {
			own := seed.Stream(0, shop)
			area, discount := 100+own.IntN(200), 10*max(0, rng.IntN(10)-7)
			sales := shared + float64(area+4*discount) + 40*own.NormFloat64() + 15*rng.NormFloat64()
			records = append(records, []string{
				monday.Format(time.DateOnly), string(rune('A' + shop)), strconv.Itoa(area), strconv.Itoa(discount),
				strconv.Itoa(int(sales)),
			})
		}
	}
	return builtin("shops", []string{"week", "shop", "area", "discount", "sales"}, records)
}

// generate calls draw for each row in turn, with x still holding the row before.
func generate(name string, n, width int, from uint64, draw func(rng *rand.Rand, i int, x []float64) (label int)) *Table {
	t := &Table{n: max(n, 0), source: "builtin:" + name}
	for _, column := range append(cell.Numbered("x", width), "label") {
		t.columns = append(t.columns, Column{Name: column, Numbers: make([]float64, t.n)})
	}
	t.byName = cell.IndexNames(t.Names())
	rng, x := seed.Stream(from), make([]float64, width)
	for i := range n {
		t.columns[width].Numbers[i] = float64(draw(rng, i, x))
		for j, v := range x {
			t.columns[j].Numbers[i] = v
		}
	}
	return t
}
