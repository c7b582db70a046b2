package kernelmat

// Parse returns the kernel on rows that an expression describes, such as
//
//	gaussian(sigma=2)*periodic(period=1) + 0.5*linear
//
// These are the kernels, with their defaults:
//
//	gaussian(sigma or gamma)    laplacian(sigma or gamma)
//	matern12(sigma)             matern32(sigma)            matern52(sigma)
//	rq(sigma, alpha=1)          periodic(period, sigma=1)  delta
//	linear                      constant(value=1)
//	polynomial(degree=3, gamma=1, coef0=1)                 sigmoid(gamma=1, coef0=0)
//	ard(KERNEL, scales=[…])     normalized(KERNEL)         thinplate
//	on(KERNEL, columns=[…])
//	spectrum(length=3)          subsequence(length=3, decay=0.5)
//	wl(rounds=3)
//
// The last three are for [ParseOf]. A sigma without a default, and the scales
// of ard, may be left out for [ChooseBandwidth] to fill in. A list for sigma
// gives one length scale per column. Any kernel on rows takes columns=[…] as
// short for on. An error points at its place.
func Parse(expr string) (Vector, error) { return ParseOf[[]float64](expr) }

// ParseOf is [Parse] for kernels on rows, strings or [Graph] values.
func ParseOf[T any](expr string) (Kernel[T], error) {
	p := &parser{text: expr}
	tree := p.expression()
	if p.err != nil {
		return nil, p.err
	}
	k := build[T](p, tree)
	if p.err != nil {
		return nil, p.err
	}
	return k, nil
}

// ParseAny lets the expression decide the type of sample. The result is a
// [Vector], a Kernel[string] or a Kernel[Graph].
func ParseAny(expr string) (any, error) {
	switch firstKernel((&parser{text: expr}).expression()).(type) {
	case Kernel[string]:
		return ParseOf[string](expr)
	case Kernel[Graph]:
		return ParseOf[Graph](expr)
	}
	return Parse(expr)
}

// firstKernel returns a kernel of the type that n names first, or nil.
func firstKernel(n *node) any {
	if leaf, ok := leaves[n.name]; ok {
		return leaf
	}
	for _, operand := range n.operands {
		if k := firstKernel(operand); k != nil {
			return k
		}
	}
	return nil
}

// leaves holds, by name and with its default settings, each kernel that holds no other.
var leaves = map[string]describer{}

// register lets expressions name a kernel. A setting that is zero in defaults must
// be given, unless it is a bandwidth or may be zero.
func register(defaults describer, aliases ...string) {
	for _, name := range append(aliases, defaults.describe().Name) {
		leaves[name] = defaults
	}
}

// build returns the kernel of n, or records an error in p.
func build[T any](p *parser, n *node) Kernel[T] {
	c := &call{parser: p, node: n}
	var made any
	switch n.name {
	case "":
		made = Constant[T]{n.number}
	case "+":
		return Sum[T](buildAll[T](p, n.operands))
	case "*":
		return buildProduct[T](p, n.operands)
	case "constant":
		made = Constant[T]{c.positive("value", 1)}
	case "normalized", "normalised":
		made = Normalized[T]{build[T](p, c.operand())}
	case "ard":
		made = ARD{build[[]float64](p, c.operand()), c.list("scales")}
	case "on":
		if made = build[[]float64](p, c.operand()); !c.has("columns") {
			c.failAt(n.at, "on needs its columns, as in on(gaussian, columns=[1, 2])")
		}
	default:
		made = c.leaf()
	}
	made = c.onColumns(made)
	c.finish(made)
	k, ok := made.(Kernel[T])
	if !ok {
		var wanted Kernel[T] = Constant[T]{}
		p.failAt(n.at, "%s compares %s, but a kernel on %s is needed here", n.name, sampleName(made), sampleName(wanted))
	}
	return k
}

func buildAll[T any](p *parser, nodes []*node) []Kernel[T] {
	kernels := make([]Kernel[T], len(nodes))
	for i, n := range nodes {
		kernels[i] = build[T](p, n)
	}
	return kernels
}

// buildProduct reads a leading number as a scaling of the other factors.
func buildProduct[T any](p *parser, nodes []*node) Kernel[T] {
	factors := buildAll[T](p, nodes)
	switch {
	case nodes[0].name != "":
		return Product[T](factors)
	case len(factors) == 2:
		return Scaled[T]{nodes[0].number, factors[1]}
	}
	return Scaled[T]{nodes[0].number, Product[T](factors[1:])}
}

func sampleName(k any) string {
	switch k.(type) {
	case Vector:
		return "rows of numbers"
	case Kernel[string]:
		return "strings"
	case Kernel[Graph]:
		return "graphs"
	}
	return "another type"
}
