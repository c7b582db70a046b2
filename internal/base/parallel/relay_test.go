package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestRelayRunsStepsInOrderUntilOneSideFails(t *testing.T) {
	errStep, errProduce := errors.New("step"), errors.New("produce")
	for failing, want := range map[int]error{2: errStep, 4: errStep, 9: errProduce} {
		var ran []int
		err := Relay(t.Context(), func(_ context.Context, hand func(func() error) error) error {
			for i := range 5 {
				step := func() error {
					if ran = append(ran, i); i == failing {
						return errStep
					}
					return nil
				}
				if err := hand(step); err != nil {
					return err
				}
			}
			return errProduce
		})
		if !errors.Is(err, want) || !slices.Equal(ran, []int{0, 1, 2, 3, 4}[:min(5, failing+1)]) {
			t.Errorf("with step %d failing, ran %v and got %v", failing, ran, err)
		}
	}
}
