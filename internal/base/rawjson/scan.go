package rawjson

import "bytes"

// Each function here takes the place in text where something should start, and returns where that
// ends, or invalid. They accept what json.Valid does, at several times its speed.
const (
	invalid  = -1
	maxDepth = 10_000
)

func isValid(text []byte, visit func(key, value Value) bool) bool {
	end := scan(text, skipSpace(text, 0), 0, visit)
	return end != invalid && skipSpace(text, end) == len(text)
}

// scan passes over a value. It gives the parts of an object or an array to visit, if that is set.
func scan(text []byte, i, depth int, visit func(key, value Value) bool) int {
	word := "null"
	switch at(text, i) {
	case '"':
		return scanString(text, i)
	case '{':
		return scanParts(text, i, '}', depth+1, visit)
	case '[':
		return scanParts(text, i, ']', depth+1, visit)
	case 'n':
	case 't':
		word = "true"
	case 'f':
		word = "false"
	default:
		return scanNumber(text, i)
	}
	if !bytes.HasPrefix(text[i:], []byte(word)) {
		return invalid
	}
	return i + len(word)
}

func scanParts(text []byte, i int, closer byte, depth int, visit func(key, value Value) bool) int {
	if i = skipSpace(text, i+1); depth > maxDepth {
		return invalid
	} else if at(text, i) == closer {
		return i + 1
	}
	for {
		var key Value
		if closer == '}' {
			end := scanString(text, i)
			if end == invalid || at(text, skipSpace(text, end)) != ':' {
				return invalid
			}
			key, i = text[i:end], skipSpace(text, skipSpace(text, end)+1)
		}
		end := scan(text, i, depth, nil)
		if end == invalid || visit != nil && !visit(key, text[i:end]) {
			return invalid
		}
		if i = skipSpace(text, end); at(text, i) == closer {
			return i + 1
		} else if at(text, i) != ',' {
			return invalid
		}
		i = skipSpace(text, i+1)
	}
}

func scanString(text []byte, i int) int {
	if at(text, i) != '"' {
		return invalid
	}
	for i++; i < len(text); i++ {
		switch c := text[i]; {
		case c > '"' && c != '\\':
		case c == '"':
			return i + 1
		case c < ' ':
			return invalid
		case c != '\\':
		case bytes.IndexByte([]byte(`"\/bfnrt`), at(text, i+1)) >= 0:
			i++
		case at(text, i+1) != 'u' || len(text) < i+6 || len(bytes.TrimLeft(text[i+2:i+6], "0123456789abcdefABCDEF")) > 0:
			return invalid
		}
	}
	return invalid
}

func scanNumber(text []byte, i int) int {
	if at(text, i) == '-' {
		i++
	}
	if at(text, i) == '0' {
		i++
	} else if i = scanDigits(text, i); i == invalid {
		return invalid
	}
	if at(text, i) == '.' {
		i = scanDigits(text, i+1)
	}
	if at(text, i)|0x20 != 'e' {
		return i
	}
	if i++; at(text, i) == '+' || at(text, i) == '-' {
		i++
	}
	return scanDigits(text, i)
}

func scanDigits(text []byte, i int) int {
	if at(text, i)-'0' > 9 {
		return invalid
	}
	for at(text, i)-'0' <= 9 {
		i++
	}
	return i
}

func skipSpace(text []byte, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

// at returns text[i], or 0 if there is none.
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}
