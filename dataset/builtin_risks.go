package dataset

import (
	"math"
	"strconv"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// claims has motor policies. Young drivers, strong cars and cities claim more often,
// and the claims of strong cars cost more.
func claims() (*Table, error) {
	const policies = 8000
	rng, areas := seed.Stream(0), []string{"country", "town", "city"}
	var records [][]string
	for range policies {
		age, power, area := 18+rng.IntN(62), 40+5*rng.IntN(33), rng.IntN(len(areas))
		years := float64(min(100, 5+rng.IntN(150))) / 100
		rate := 0.06 * (1 + 3*math.Exp(float64(18-age)/8)) * math.Exp(0.005*float64(power-40)+0.35*float64(area))
		count, cost := 0, 0.0
		for at := rng.ExpFloat64() / rate; at < years; at += rng.ExpFloat64() / rate {
			count, cost = count+1, cost+float64(300+4*power)*(rng.ExpFloat64()+rng.ExpFloat64())
		}
		records = append(records, []string{
			strconv.Itoa(age), strconv.Itoa(power), areas[area], cell.Format(years), strconv.Itoa(count), cell.Format(math.Ceil(cost)),
		})
	}
	return builtin("claims", []string{"age", "power", "area", "years", "claims", "cost"}, records)
}

// credit has loans, whose risk rises with the debt, and falls with the income and the years in a job.
func credit() (*Table, error) {
	const loans = 4000
	rng, homes := seed.Stream(0), []string{"owned", "parents", "rented"}
	var records [][]string
	for range loans {
		income, debt := math.Round(400*math.Exp(0.4*rng.NormFloat64()))*100, math.Round(100*math.Exp(0.7*rng.NormFloat64()))*100
		age, home := 21+rng.IntN(45), rng.IntN(len(homes))
		employed, status := min(age-18, int(6*rng.ExpFloat64())), "good"
		logOdds := -1.2 + 1.1*math.Log(4*debt/income) - 0.5*math.Sqrt(float64(employed)) + 0.4*float64(home)
		if rng.Float64()*(1+math.Exp(-logOdds)) < 1 {
			status = "bad"
		}
		records = append(records, []string{
			strconv.Itoa(age), homes[home], strconv.Itoa(employed), cell.Format(income), cell.Format(debt), status,
		})
	}
	return builtin("credit", []string{"age", "home", "employed", "income", "debt", "status"}, records)
}
