// Package tablestat runs the kernel tests on the named columns of a
// [dataset.Table], as the commands knet hsic, mmd, select and watch do. It chooses a
// kernel for each kind of column, deals with missing cells, and answers in the table's
// own names.
//
//   - Are these columns related? [Independence] tests groups of columns, and [Pairs]
//     every pair.
//   - Do these samples differ? [Compare] takes several tables, and [CompareBy] one
//     table that a column splits.
//   - Which columns tell about a label? [Select] finds a few that suffice, and [Screen]
//     all that tell something.
//   - Has a stream drifted? A [Monitor] watches its rows as they come.
//
// Results encode as the commands' JSON. Packages hsic and mmd hold the same tests
// for matrices.
package tablestat
