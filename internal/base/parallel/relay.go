package parallel

import "context"

// Relay runs produce on a goroutine of its own, and the steps that it hands over on the caller's, in
// order. So the next step is prepared while one runs. A call of hand waits for the step before, and
// with a nil step does only that. A step that fails ends the context of produce, and its error is
// returned; otherwise that of produce is.
func Relay(ctx context.Context, produce func(ctx context.Context, hand func(step func() error) error) error) error {
	ctx, cancel := context.WithCancel(ctx)
	steps := make(chan func() error)
	var produced error
	var crashed crash
	go func() {
		defer close(steps)
		defer crashed.catch()
		produced = produce(ctx, func(step func() error) error {
			steps <- step
			return ctx.Err()
		})
	}()
	defer func() {
		cancel()
		for range steps { // until produce has ended
		}
		crashed.resume()
	}()
	for step := range steps {
		if step == nil {
			continue
		} else if err := step(); err != nil {
			return err
		}
	}
	return produced
}
