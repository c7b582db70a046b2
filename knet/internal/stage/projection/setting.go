package projection

import "math"

// The walk over bandwidths and penalties.
const (
	minSigma, maxSigma   = 1.0 / 128, 4
	minLambda, maxLambda = 1e-7, 100
	lambdaRatio          = 5     // of one step of the penalty
	narrowingOctaves     = 0.75  // of one step of the bandwidth, for a fit to more rows
	worthwhile           = 0.998 // the factor by which a loss must fall to count as a gain

	// How often a move may repeat: from the start, after a spectral step, and in a fit to more rows.
	firstMoves, stepMoves, refitMoves = 6, 2, 3
)

// The walk starts from the better of these. Interleaved classes come apart only
// at a small bandwidth, which a walk from the wide one would miss.
var wideStart, narrowStart = setting{1, 0.1}, setting{1.0 / 8, 0.3}

// setting is a bandwidth and a penalty. The bandwidth is in units of the root
// mean squared distance between the projected rows.
type setting struct{ sigma, lambda float64 }

// move changes a setting by one step, up for +1 and down for −1.
type move func(s setting, direction float64) setting

// moveSigma moves the penalty too: a wider kernel needs less to fit as closely.
func moveSigma(s setting, direction float64) setting {
	return setting{s.sigma * math.Exp2(direction), s.lambda * math.Pow(4, -direction)}
}

// narrowSigma is a short step that keeps the penalty, for a fit to more rows.
func narrowSigma(s setting, direction float64) setting {
	return setting{s.sigma * math.Exp2(direction*narrowingOctaves), s.lambda}
}

func moveLambda(s setting, direction float64) setting {
	return setting{s.sigma, s.lambda * math.Pow(lambdaRatio, direction)}
}

// climber walks through settings towards less held-out loss.
type climber struct {
	fixed setting // the parts that the options set; otherwise 0
	// try returns the loss of a setting, and a function that keeps its fit.
	try func(setting) (loss float64, keep func(), err error)

	best  setting
	loss  float64
	tried map[setting]bool
}

// visit tries s, unless it has been tried, and reports whether it is the new best.
func (c *climber) visit(s setting) (bool, error) {
	s = setting{max(minSigma, min(s.sigma, maxSigma)), max(minLambda, min(s.lambda, maxLambda))}
	if c.fixed.sigma != 0 {
		s.sigma = c.fixed.sigma
	}
	if c.fixed.lambda != 0 {
		s.lambda = c.fixed.lambda
	}
	key := setting{float64(float32(s.sigma)), float64(float32(s.lambda))}
	if c.tried[key] {
		return false, nil
	}
	if c.tried == nil {
		c.tried = make(map[setting]bool)
	}
	c.tried[key] = true
	loss, keep, err := c.try(s)
	if err != nil || len(c.tried) > 1 && !(loss < worthwhile*c.loss) {
		return false, err
	}
	keep()
	c.best, c.loss = s, loss
	return true, nil
}

// climb visits start, then repeats each move, at most limit times, while it helps.
func (c *climber) climb(start setting, limit int, moves ...move) error {
	return c.walk(start, limit, []float64{-1, 1}, moves)
}

// descend is like climb, but only tries smaller values, which is what more rows call for.
func (c *climber) descend(start setting, limit int, moves ...move) error {
	return c.walk(start, limit, []float64{-1}, moves)
}

func (c *climber) walk(start setting, limit int, directions []float64, moves []move) error {
	if _, err := c.visit(start); err != nil {
		return err
	}
	for _, m := range moves {
		for _, direction := range directions {
			steps := 0
			for ; steps < limit; steps++ {
				better, err := c.visit(m(c.best, direction))
				if err != nil {
					return err
				}
				if !better {
					break
				}
			}
			if steps > 0 {
				break
			}
		}
	}
	return nil
}
