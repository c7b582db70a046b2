// Package property runs property tests that give the same verdict in every run.
package property

import (
	"flag"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Check tests a property on the same few cases in every run. If KNET_LONG is
// set it leaves them to rapid's flags, which by default draw 100 new ones.
func Check(t *testing.T, few int, property func(*rapid.T)) {
	t.Helper()
	if os.Getenv("KNET_LONG") == "" {
		for name, value := range map[string]int{"rapid.seed": 1, "rapid.checks": few} {
			setting := flag.Lookup(name).Value
			before := setting.String()
			if err := setting.Set(strconv.Itoa(value)); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = setting.Set(before) }) // it held that value, so it takes it
		}
	}
	rapid.Check(t, property)
}

// Test returns [Check] as a function for t.Run.
func Test(few int, property func(*rapid.T)) func(*testing.T) {
	return func(t *testing.T) { Check(t, few, property) }
}
