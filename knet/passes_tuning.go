package knet

// The numbers of a fit in passes, in the manner of tuning.go.
const (
	extraPasses     = 1      // beyond the effort, is the most that are made
	correctionRows  = 50_000 // of the sample, which set the cells of the correction layer
	correctionShare = 0.25   // of the spare memory, is that layer's

	smallSlope     = 0.02 // below which a row is kept only with a chance in proportion
	longestRowStep = 4    // in logits, that one row may ask for

	// A Hessian has hessianWork/landmarks² rows, within these bounds for each landmark.
	hessianWork, leastHessianRows, mostHessianRows = 1e11, 10, 50
	hessianBatch                                   = 2048

	// usualPassLength is the prior mean, and deviation, of the length of a Newton step.
	usualPassLength = 0.5
)

var (
	// passGain is what a pass must bring for another to follow.
	passGain = gain{0.005, 2e-3}
	// passPenalties are those tried on a step of the landmarks, as shares of the Hessian's mean diagonal.
	passPenalties = []float64{1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7}
	passLengths   = []float64{0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.2}
)
