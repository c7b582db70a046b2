// Package gp fits Gaussian processes and kernel ridge regression.
//
// Both predict f(x) = m + Σ aᵢ·k(xᵢ, x), where (K + noise·I)·a = y − m, and either can
// take an unpenalised [Trend] for m. [Fit] reads the kernel as a covariance: it maximises
// the marginal likelihood over the kernel's parameters, and its predictions come with a
// standard deviation, or as probabilities of two classes. [FitRidge] reads the noise as
// a penalty, which it chooses by leave-one-out error, and can take another [Loss]. Both
// work on landmarks when the rows are many.
//
// [FitOf] and [FitRidgeOf] do the same for strings, graphs and other samples.
package gp
