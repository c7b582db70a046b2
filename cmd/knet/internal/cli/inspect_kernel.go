package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	longNumber   = regexp.MustCompile(`\d+\.\d{5,}(e[-+]\d+)?`)
	scaledLeaf   = regexp.MustCompile(`ard\((\w+)\(sigma=1\), scales=\[([^]]+)\]\)`)
	periodNumber = regexp.MustCompile(`period=[^,)]+`)
)

// readableKernel rewrites a fitted kernel's exact expression for people. Numbers are rounded, and
// equal scales become one bandwidth. If the fit found a season, period is in its column's own units.
func readableKernel(expression string, period float64) string {
	if period > 0 {
		expression = periodNumber.ReplaceAllLiteralString(expression, fmt.Sprint("period=", period))
	}
	expression = longNumber.ReplaceAllStringFunc(expression, rounded)
	return scaledLeaf.ReplaceAllStringFunc(expression, func(ard string) string {
		parts := scaledLeaf.FindStringSubmatch(ard)
		if scales := slices.Compact(strings.Split(parts[2], ", ")); len(scales) == 1 {
			return fmt.Sprintf("%s(sigma=%s)", parts[1], scales[0])
		}
		return ard
	})
}

func rounded(number string) string {
	v, _ := strconv.ParseFloat(number, 64) // it matched longNumber
	return strconv.FormatFloat(v, 'g', 5, 64)
}
