package cell

import "regexp"

var idName = regexp.MustCompile(`^(?i:id|idx|index|row|rowid|rownames?|row[ _.]?(no|num|number)|no\.?|nr\.?|#|key|uid)$|[ _.-](?i:id)$|^(?i:id)[ _.-]|[a-z](Id|ID)$`)

// NamesID reports whether a column's name is one that IDs go by, such as id, row or UserId.
func NamesID(name string) bool { return idName.MatchString(name) }
