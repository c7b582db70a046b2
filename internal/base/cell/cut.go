package cell

import "strings"

// CutNumber reads NAME=NUMBER, where the name may be one such as >=50K.
func CutNumber(s string) (name string, number float64, ok bool) {
	cut := strings.LastIndexByte(s, '=')
	number, ok = Number(strings.TrimSpace(s[cut+1:]))
	name = strings.TrimSpace(s[:max(0, cut)])
	return name, number, ok && name != ""
}
