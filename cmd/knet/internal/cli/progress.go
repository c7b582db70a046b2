package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// redrawEvery is also the delay that keeps quick commands from flashing a bar.
const redrawEvery = 200 * time.Millisecond

// progressBar shows the current stage on a terminal. Its zero value draws nothing.
type progressBar struct {
	mu          sync.Mutex
	stage       string // empty while there is nothing to show
	done, total int
	bar         *progressbar.ProgressBar // on the screen, for this stage
}

// attach redraws the bar until ctx is done, if w is a terminal.
func (p *progressBar) attach(ctx context.Context, w io.Writer) {
	if !isTerminal(w) || os.Getenv("TERM") == "dumb" {
		return
	}
	go func() {
		for range time.Tick(redrawEvery) {
			if ctx.Err() != nil {
				return
			}
			p.draw(w)
		}
	}()
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (p *progressBar) update(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil && (stage != p.stage || total != p.total) {
		_ = p.bar.Clear() // a bar that cannot be drawn is no reason to stop
		p.bar = nil
	}
	p.stage, p.done, p.total = stage, done, total
}

// clear frees the line for other output, until the next update.
func (p *progressBar) clear() { p.update("", 0, 0) }

func (p *progressBar) draw(w io.Writer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stage == "" {
		return
	}
	total, text := p.total, fmt.Sprintf("%s %d/%d", p.stage, p.done, p.total)
	if total <= 0 {
		total, text = -1, strings.TrimSuffix(fmt.Sprint(p.stage, " ", p.done), " 0") // a spinner
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(w),
			progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionClearOnFinish())
	}
	p.bar.Describe(text)
	_ = p.bar.Set(p.done)
}
