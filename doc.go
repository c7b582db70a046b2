// Package kernelnet trains kernel models on tables, and saves and serves them.
//
// A [Model] joins a method (a Kernel Dependence Network, an SVM, kernel ridge or
// a Gaussian process) to the encoding of its columns, so it predicts from raw
// cells matched by name. It reads and writes the same files as the program knet.
//
// To work on gonum matrices directly, use the packages knet, svm and gp. The
// packages hsic, mmd and ica test and unmix data.
//
// Errors are of the kinds in package fault, or the context's error.
package kernelnet
