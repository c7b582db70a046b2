package onnx

// Append joins each string with the operand's.
func (v Value) Append(w Operand) Value { return v.elementwise("StringConcat", String, w) }

// Matches tells which strings, as a whole, match a regular expression in the syntax of RE2.
func (v Value) Matches(pattern string) Value {
	return apply("RegexFullMatch", Bool, v.Cols, v).with("pattern", pattern)
}

// Distinct returns a sorted column of the distinct elements, and the place of each element in it.
func (v Value) Distinct() (distinct, places Value) {
	distinct = apply("Unique", v.Type, 0, v.flat())
	distinct.node.outputs = 3
	return distinct.reshape(1), Value{node: distinct.node, output: 2, Type: Int}.reshape(v.Cols)
}

// After tells which strings of a column sort after those of another. Only Unique orders strings.
func (v Value) After(w Value) Value {
	_, places := Join(v, w).Distinct()
	return places.Col(0).Greater(places.Col(1))
}
