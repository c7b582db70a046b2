package cell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var idName = regexp.MustCompile(
	`^(?i:id|idx|index|row|rowid|rownames?|row[ _.]?(no|num|number)|no\.?|nr\.?|#|key|uid)$` +
		`|[ _.-](?i:id)$|^(?i:id)[ _.-]|[a-z](Id|ID)$`)

// NamesID reports whether a column's name is one that IDs go by, such as id, row or UserId.
func NamesID(name string) bool { return idName.MatchString(name) }

var (
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
	dateName  = regexp.MustCompile(`(?i)(^|[^a-z])(date|datetime|timestamp|datum|fecha|day|month|period|time|ts|dt|ds|when|epoch)$` +
		`|^(date|timestamp)|[^a-z](at|on)$|yyyymm`)
)

// NamesDate reports whether a column's name is one that dates go by, such as date, createdAt or sale_time.
func NamesDate(name string) bool {
	return dateName.MatchString(wordStart.ReplaceAllString(name, "${1}_$2"))
}

// foldName drops what two spellings of one name may differ in.
func foldName(name string) string { return strings.ToLower(strings.ToUpper(Clean(name))) }

// SameName reports whether two names differ only in letter case, in the spaces
// around them, or in how their accents are composed.
func SameName(a, b string) bool { return a == b || foldName(a) == foldName(b) }

// HasName reports whether one of the names is the [SameName].
func HasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return SameName(name, other) })
}

// Numbered returns n names such as z1, z2, z3.
func Numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, prefix+strconv.Itoa(i+1))
	}
	return names
}

// Names finds columns by name. It is safe for concurrent use.
type Names struct {
	exact  map[string]int
	folded *foldedNames
}

// foldedNames is built when a name is first not found as it is spelled.
type foldedNames struct {
	once     sync.Once
	position map[string]int // −1 for a name that several share
}

// IndexNames indexes names.
func IndexNames(names []string) Names {
	exact := make(map[string]int, len(names))
	for j, name := range slices.Backward(names) {
		exact[name] = j
	}
	return Names{exact, new(foldedNames)}
}

// Find returns the position of the first name that is exactly this one, or else
// of the only one that is the [SameName]. It is the rule wherever a name is given.
func (n Names) Find(name string) (int, bool) {
	j, ok := n.exact[name]
	if ok || n.folded == nil {
		return j, ok
	}
	n.folded.once.Do(n.fold)
	j, ok = n.folded.position[foldName(name)]
	return j, ok && j >= 0
}

func (n Names) fold() {
	n.folded.position = make(map[string]int, len(n.exact))
	for name, j := range n.exact {
		key := foldName(name)
		if _, shared := n.folded.position[key]; shared {
			j = -1
		}
		n.folded.position[key] = j
	}
}
