package onnx

// body is the graph inside a loop. Its variables are the round, a condition and the state. Its
// results are the next condition and state, and then any value that is kept from every round.
type body struct{ variables, results []Value }

func variable(t Type, cols int) Value { return Value{node: new(node), Type: t, Cols: cols} }

func (v Value) scalar() Value { return apply("Reshape", v.Type, 0, v, list()) }

// loop returns the final state, and then the values that were kept.
func loop(rounds, start Value, state []Value, step func(round, more Value, state []Value) []Value) []Value {
	b := &body{variables: []Value{variable(Int, 0), variable(Bool, 0)}}
	for _, v := range state {
		b.variables = append(b.variables, variable(v.Type, v.Cols))
	}
	b.results = step(b.variables[0], b.variables[1], b.variables[2:])
	n := &node{op: "Loop", inputs: append([]Value{rounds.scalar(), start.scalar()}, state...), body: b, outputs: len(b.results) - 1}
	var outputs []Value
	for k, v := range b.results[1:] {
		outputs = append(outputs, Value{n, k, v.Type, v.Cols})
	}
	return outputs
}

// While applies step to a state while a condition of one element holds, for at most so many rounds.
func While(rounds int, state []Value, holds func(state []Value) Value, step func(state []Value) []Value) []Value {
	return loop(list(rounds), holds(state), state, func(_, _ Value, state []Value) []Value {
		next := step(append([]Value(nil), state...))
		return append([]Value{holds(next).scalar()}, next...)
	})
}

// Blocks applies f to at most so many rows of v at a time, so that a run's memory does not
// grow with the batch. Without rows it does nothing.
func (v Value) Blocks(rows int, f func(block Value) Value) Value {
	n, one := v.rows(), list(1)
	rounds := n.Add(list(rows - 1)).Div(list(rows))
	// The results must be of one size, so the last row may be repeated.
	size := n.Add(rounds).Sub(one).Div(rounds.Max(one))
	first := apply("Range", Int, 0, list(0).scalar(), size.scalar(), one.scalar())
	stack := loop(rounds, Row(Bool, true), nil, func(round, more Value, _ []Value) []Value {
		return []Value{more, f(v.gatherRows(first.Add(size.Mul(round)).Min(n.Sub(one))))}
	})[0]
	all := apply("Flatten", stack.Type, 0, stack).with("axis", 2)
	return apply("Slice", stack.Type, stack.Cols, all, list(0), n, list(0))
}

func (v Value) gatherRows(rows Value) Value { return apply("Gather", v.Type, v.Cols, v, rows) }

// RowsFor returns how many rows make a block that stays in a cache, if each meets so many points.
func RowsFor(points int) int { return max(32, 1<<16/max(points, 16)) }

// Switch gives each row of v to the case that which numbers, and returns their results in the rows' order.
func (v Value) Switch(which Value, cases int, f func(k int, rows Value) Value) Value {
	if cases == 1 {
		return f(0, v)
	}
	var order, results []Value
	for k := range cases {
		rows := apply("NonZero", Int, 0, which.Equal(k).flat()).flat()
		order, results = append(order, rows), append(results, f(k, v.gatherRows(rows)))
	}
	all := concat(0, results...)
	return apply("ScatterND", all.Type, all.Cols, all, concat(0, order...).reshape(1), all)
}
