package keys

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// A name is evidence where the cells leave the matter open: an ID in a shuffled table looks
// like a postcode, and a date of birth like that of an event.
var (
	birthWords = strings.Fields("birth birthday birthdate dateofbirth dob born bday " +
		"geburtsdatum geburtstag geboren geboortedatum naissance nacimiento nascimento nascita")
	timeWords     = strings.Fields("date time datetime timestamp day week month quarter year period hour ds datum fecha")
	idWords       = strings.Fields("id uid uuid guid key")
	addressWords  = strings.Fields("zip zipcode postcode postal plz country nationality")
	individualIDs = strings.Fields("subject patient participant person customer client user account member " +
		"player student household firm school device")
	numberWords = strings.Fields("id no nr num number code")
)

var wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)

// words splits names such as order_date and patientID.
func words(name string) []string {
	found := wordPattern.FindAllString(name, -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	return found
}

func mentions(name string, list []string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(list, word) })
}

// namesID reports whether a name is like id, storeTypeId or subject.
func namesID(name string) bool {
	return cell.NamesID(name) || mentions(name, idWords) || namesIndividual(name)
}

// namesIndividual reports whether a name is like subject, userId or patient_no.
func namesIndividual(name string) bool {
	whole := strings.Join(words(name), "")
	return slices.ContainsFunc(individualIDs, func(noun string) bool {
		rest, ok := strings.CutPrefix(whole, noun)
		return ok && (rest == "" || slices.Contains(numberWords, rest))
	})
}
