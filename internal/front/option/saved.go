package option

import (
	"encoding/json"
	"fmt"
)

// Saved holds the options that were given to a fit, by their flags.
type Saved map[string]json.RawMessage

// isSaved leaves out the options of a run, and those that a model has fields for.
func (o Option) isSaved() bool {
	return o.Name == "Seed" || o.Section != "" && o.Name != "Method" && o.Name != "Label" && o.Name != "Task"
}

// Save returns the options that shape a model, from the struct that options points to.
func Save(options any) Saved {
	saved := Saved{}
	for _, o := range Table {
		if o.isSaved() && o.Given(options) {
			saved[o.Flag()], _ = json.Marshal(o.In(options).Interface()) // their numbers were checked to be finite
		}
	}
	return saved
}

// Restore sets the saved options in the struct that options points to. It passes over those
// of a later release, as no prediction depends on them.
func (s Saved) Restore(options any) error {
	for _, o := range Table {
		if value := s[o.Flag()]; o.isSaved() && value != nil && json.Unmarshal(value, o.In(options).Addr().Interface()) != nil {
			return fmt.Errorf("its option %s has the wrong type", o.Flag())
		}
	}
	return nil
}
