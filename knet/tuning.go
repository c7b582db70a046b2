package knet

// This file holds the numbers that trade accuracy against time. Guards against
// rounding and sizes of tiles are not such numbers, and stay where they are used.

// The method Paper.
const (
	paperGoal      = 0.99  // the H* at which the network is deep enough
	paperLeastGain = 0.002 // the rise in H* below which it has reached a plateau
	paperMaxDepth  = 30
	paperFeatures  = 300

	// paperDiscard is the share of the random features' variance that ISM ignores.
	paperDiscard = 1e-4
	// paperKeptFeatures bounds, in bytes, the features worth keeping: beyond the
	// processor's cache, recomputing them costs little more than fetching them.
	paperKeptFeatures = 16 << 20
	// paperCalibrationRows bounds the rows on which probabilities are calibrated.
	paperCalibrationRows = 256
)

// The rest is for the method RidgeWeighted. First, the work allowed at each effort.
var efforts = [maxEffort + 1]plan{
	1: {
		folds: 2, foldRows: 400, steps: 10, rotatedWidth: 64, layers: 1, exactRows: 1500, landmarks: 1000,
		columnFolds: 3, columnRounds: 1,
		rowWork: 1e5,
	},
	2: {
		folds: 4, foldRows: 500, steps: 12, rotations: 1, rotatedWidth: 100, layers: 2, exactRows: 3000, landmarks: 2500,
		columnFolds: 4, columnRounds: 2, jointSteps: 20, jointSample: 10_000, jointRows: 40_000, jointWork: 1.5e10,
		rowWork: 2e5,
	},
	3: {
		folds: 4, foldRows: 800, steps: 16, rotations: 1, rotatedWidth: 150, layers: 4, exactRows: 5000, landmarks: 5000,
		columnFolds: 5, columnRounds: 4, jointSteps: 40, jointSample: 20_000, jointRows: 60_000, jointWork: 4e10,
		rowWork: 3e5,
	},
	4: {
		folds: 6, foldRows: 1200, steps: 20, rotations: 2, rotatedWidth: 250, layers: 6, exactRows: 7000, landmarks: 7000,
		columnFolds: 8, columnRounds: 6, jointSteps: 60, jointSample: 30_000, jointRows: 150_000, jointWork: 2e11,
		rowWork: 2e6,
	},
	5: {
		folds: 10, foldRows: 1800, steps: 24, rotations: 2, rotatedWidth: 400, layers: 8, exactRows: 10000, landmarks: 10000,
		columnFolds: 10, columnRounds: 8, jointSteps: 80, jointSample: 50_000, jointRows: 400_000, jointWork: 1e12,
		rowWork: 1e7,
	},
}

// Samples of the rows.
const (
	smallRows     = 2000 // up to here, rows are too precious to keep any from the search
	maxHeldRows   = 6000 // kept from the search to judge the layers
	heldOneIn     = 5    // and no more than one row in so many
	maxSampleRows = 4000 // that serve to estimate ranks and variances
	leastRows     = 100  // the smallest fold or set of landmarks worth fitting
	rareShare     = 0.25 // of an even share, which a rare class gets in a sample to fit on
	rankKnots     = 17   // quantiles of a column between which its ranks are interpolated
)

// A row's copies are merged up to manyCopies, or up to this quantile of all the rows' copies.
const manyCopies, usualCopies = 10, 0.99

// The bounds of a column.
const (
	wildGap     = 3    // times the range so far: a gap that sets a value apart as wild
	boundMargin = 0.25 // of the range, by which a new row may lie beyond the training rows
	boundPasses = 12   // each of which can stretch the bounds along a tail by 1 + wildGap
)

// The column layer. Its own package has the numbers of a single fit.
const (
	leastColumnRows = 30    // below which there is none
	fewColumnRows   = 5000  // up to here, rows are precious enough for twice the folds
	muchColumnWork  = 3e7   // rows·inputs·outputs, beyond which two folds must do
	manyOutputs     = 8     // beyond which there are fewer folds and rounds
	mostTermBytes   = 512e6 // of one fit
	effectRows      = 1000  // that serve to estimate the variance of each effect
	oddsHeadroom    = 1     // added to the longest log odds that the rows could show

	// Beyond manyEffects inputs·outputs there is no joint layer, and the rows are cut to wideColumnWork.
	manyEffects, wideColumnWork = 3000, 50_000_000

	// Effects may multiply if the target has this skew, and a mean of under mostLinkUnit
	// deviations. They can then reach linkHeadroom times its largest value.
	leastSkew, mostLinkUnit, linkHeadroom = 0.5, 10, 2
)

// Sparse rows. The package linear has the numbers of a bag's fit.
const (
	denseShare = 0.25 // of the rows: a column with so many entries is read as it is
	leastDense = 25   // but not one with fewer than this
	quickFolds = 3    // of the column layer whose errors the bags learn from
)

// The joint layer.
const (
	leastJointRows = 400  // below which there is none
	leastCurvature = 1e-3 // keeps the response of a confident miss finite

	// It reads at most so many effects, each with at least leastEffect of the largest
	// one's variance, and so many ranked columns, but no category of over jointLevels.
	jointEffects, leastEffect, jointColumns, jointLevels = 24, 1e-3, 64, 12

	neighbourhoods, neighbourhoodRows = 6, 192 // of one step of its search
	startSpread, startLambda          = 3, 2   // the rows' first root mean squared distance, and the penalty
	leastJointLambda                  = 1e-4
	jointRate                         = 0.6 // the first step in a log stretch; later ones fall in a line
	stretchPrior                      = 1   // the precision of a log stretch about the mean of them all
	quietShare                        = 0.3 // of the mean squared gradient, which is added to each direction's
)

// The importances take about allSwaps predictions, shared within these bounds among at most swappedInputs.
const allSwaps, leastSwaps, mostSwaps, swappedInputs = 4000, 8, 256, 800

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

// The spectral steps.
const (
	patience      = 2    // steps in a row that may fail to help before a path ends
	stepSize      = 0.3  // bounds the spread of one step's log stretches, weighted by variance
	maxPower      = 0.5  // of an eigenvalue, that gives its direction's stretch
	maxLogStretch = 1.5  // bounds the step along any one direction
	leastRatio    = 0.01 // of the top eigenvalue; smaller ones count as this
	stepDamping   = 1e-3 // of the mean eigenvalue of the expected Q, added to each before whitening

	// negligibleVariance, times the squared bandwidth, is what a layer may drop
	// with its weakest directions: it adds next to nothing to any distance.
	negligibleVariance = 2e-3
)

// What another spectral step, another layer and twice the landmarks must gain, and
// what a joint layer must gain to show that the table is far from a sum of small terms.
var (
	stepGain   = gain{0.01, 5e-4}
	layerGain  = gain{0.002, 1e-4}
	growthGain = gain{0.02, 8e-3}
	slowGain   = gain{0.04, 0} // that a layer must bring for going beyond the allowance
	jointGain  = gain{0.15, 0}
)

// layerShares are the shares of the scores that a new layer may take. They are
// few so as not to fit noise.
var layerShares = []float64{0.1, 0.2, 0.35, 0.5, 0.7, 0.85}

// A kernel value costs about kernelWork multiply-adds beside those of its distance. A
// lightened layer takes allowanceShare of the work that is left.
const kernelWork, allowanceShare = 16, 0.65

// Classes hardly overlap if the log loss is below sharpShare of that of the base rates.
const sharpShare = 0.1

// farBetter is the share of the network's loss below which a layer may replace it for the labels' sake.
const farBetter = 0.8

// stepLengths are the lengths that a joint layer's Newton step may have.
var stepLengths = []float64{0.25, 0.5, 0.75, 1, 1.5, 2.2}

// ridgeGain starts the search for the gain that turns a ridge fit into logits.
const ridgeGain = 4

// On n held-out rows, up to smallRows, the bonus for averaging layers is bonusScale/√n, up to maxBonus.
const bonusScale, maxBonus = 12, 0.7

// Fits on landmarks.
const (
	pilotRows       = 2400 // of the exact fit that tunes the bandwidth
	firstRound      = 1000 // bounds the landmarks of the first round
	rowsPerLandmark = 40   // bounds the rows of a fit that only tests whether to grow
	evenShare       = 0.3  // landmarks drawn evenly for each one drawn by loss

	// A row's focus is 1 up to closeMargin, and falls in a line towards 0 at
	// clearMargin, but not below leastFocus.
	closeMargin, clearMargin, leastFocus = 0.3, 0.9, 0.1

	// Thinning keeps every row with a loss of hardLoss, or in a class of up to rareRows.
	hardLoss, rareRows = 0.5, 300.0
)
