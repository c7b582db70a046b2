package traits

import "fmt"

// Label names a kernel for people: by its expression or, if it has none, by its type.
func Label(k any) string {
	if s, ok := k.(fmt.Stringer); ok {
		return s.String()
	}
	return fmt.Sprintf("%T", k)
}
