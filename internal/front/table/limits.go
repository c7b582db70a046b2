package table

// The limits of docs/input-files.md, all well above real use.
const (
	maxColumns      = 1_000_000
	maxLineBytes    = 64 << 20
	maxEmptyRows    = 2_000_000 // in a row
	maxDecompressed = 64 << 30
)

// The dialect and the header are worked out from a sample at the top of a file.
const (
	sampleRows    = 1000
	sampleMinRows = 20
	sampleBytes   = 256 << 10
)

// batchCells sizes the batches of [Stream].
const (
	batchCells   = 1 << 19
	batchMaxRows = 8192
)
