package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progressDelay keeps quick commands from flashing a bar.
const progressDelay = 200 * time.Millisecond

// progressBar draws one stage at a time on a terminal. Its zero value draws nothing.
type progressBar struct {
	mu       sync.Mutex
	terminal io.Writer
	showFrom time.Time
	bar      *progressbar.ProgressBar
	stage    string
	total    int
}

// attach turns the bar on if w is a terminal.
func (p *progressBar) attach(w io.Writer) {
	if isTerminal(w) && os.Getenv("TERM") != "dumb" {
		p.terminal, p.showFrom = w, time.Now().Add(progressDelay)
	}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (p *progressBar) update(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal == nil || time.Now().Before(p.showFrom) {
		return
	}
	if p.bar == nil || stage != p.stage || total != p.total {
		p.erase()
		p.stage, p.total = stage, total
		if total <= 0 {
			total = -1 // a spinner
		}
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.terminal),
			progressbar.OptionSetDescription(stage),
			progressbar.OptionSetWidth(24),
			progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionThrottle(50*time.Millisecond),
			progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

// clear frees the line for other output.
func (p *progressBar) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *progressBar) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
