package dataset

// code encodes a cell as the position of its level, for a category that has too
// many for a column each. It is learned by [categorySums].
type code struct {
	levelIndex
	blanks bool // missing cells are a last level
}

func (c *code) describe() (Input, []output) {
	return Input{Kind: Code, Categories: c.names}, []output{{"", 0, 1}}
}

func (c *code) save(s *savedInput) []float64 {
	c.saveLevels(s)
	s.Kind, s.Blanks = "code", c.blanks
	return nil
}

func (c *code) put(dst []float64, v value) outcome {
	k, result := c.find(v)
	if result == missing && c.blanks {
		k, result = len(c.names), blank
	} else if result != known {
		k = -1
	}
	dst[0] = float64(k)
	return result
}
