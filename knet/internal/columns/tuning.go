package columns

// This file holds the numbers that trade accuracy against time.

// The cells of an input.
const (
	// A number's curve has curveCellsPerRoot·√rows cells, up to curveCells.
	curveCellsPerRoot, curveCells = 2, 160
	// A cell's position is so much its rank among the rows, so much its amount, and for
	// the rest its rank among the distinct values.
	rankShare, amountShare = 0.5, 0.2
	// repeatShare bounds the distinct values, as a share of the rows, of a number
	// whose values get effects of their own.
	repeatShare = 0.7
	// lineLikeness is the correlation of amount and position above which a curve leaves out the line.
	lineLikeness = 0.95

	// gridLevels bounds the levels of a category that is crossed with others in full.
	gridLevels = 33
	// A grid has a cell for about every rowsPerCell rows, within these bounds.
	rowsPerCell, leastGrid, mostGrid = 4, 128, 4096
)

// gridCells are the sizes of a number's axes in a grid.
var gridCells = []int{64, 32, 16, 8}

// The choice of terms. Gains and prices are in log marginal likelihood.
const (
	singleRounds      = 2  // that look at single inputs only
	roundInteractions = 20 // admitted in one round

	// A single input costs log(1 + singlePrice·inputs/rows), which is next to nothing unless
	// the table is wide. An interaction costs interactionPrice times the log of its rivals.
	singlePrice, interactionPrice = 10, 0.5
	keepShare                     = 0.5  // of its price, that a term must go on gaining
	crossShare                    = 0.08 // of the variance of one category, that AllCrosses gives a pair
	spikyGain                     = 10   // of a number's own values, from which they are crossed like levels

	// A plane is tried below planeRowsPerLine, if its eigendecomposition is within planeWork.
	planePrice, planeRowsPerLine, planeWork = 1, 500, 1e9

	// A fit has sweepWork/(rows·outputs) terms, within these bounds.
	sweepWork, fewTerms, manyTerms = 40_000_000, 64, 250
	// A round screens so many interactions for each of those, up to mostScreened.
	screenedPerTerm, mostScreened = 3, 450
	// Triples join one of the best extendedPairs to one of the best extendingInputs.
	extendedPairs, extendingInputs = 10, 10
)

// The sweeps.
const (
	roundSweeps, finalSweeps          = 4, 8
	screenIterations, sweepIterations = 4, 2 // of the variances' fixed point
	settled                           = 0.5  // a fall in the penalised loss that ends the final sweeps

	minVariance, maxVariance = 1e-12, 1e3
	minCurvature, minNoise   = 1e-6, 1e-9
	minUnexplained           = 0.2
)
