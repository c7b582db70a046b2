package parallel

import "context"

// Abandonable runs work that cannot be interrupted, such as one large
// factorisation, and returns as soon as it ends or ctx is done. Abandoned work
// runs on to its end, so the caller must then leave its memory alone.
func Abandonable(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if ctx.Done() == nil {
		return work()
	}
	done := make(chan error, 1)
	var crashed crash
	go func() {
		defer close(done)
		defer crashed.catch()
		done <- work()
	}()
	select {
	case err := <-done:
		crashed.resume()
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
