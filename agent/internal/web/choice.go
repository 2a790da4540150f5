package web

import (
	"net/url"
	"slices"
	"strings"
)

// choice is a select of a filter form. Its first option is that of no choice.
type choice struct {
	Name, Label, Value string
	Options            []option
}

type option struct{ Value, Label string }

// newChoice takes each option as "value", or as "value=Label".
func newChoice(values url.Values, name, label, none string, options ...string) choice {
	c := choice{Name: name, Label: label, Value: values.Get(name), Options: []option{{"", none}}}
	for _, text := range options {
		value, label, labelled := strings.Cut(text, "=")
		if !labelled {
			label = value
		}
		c.Options = append(c.Options, option{value, label})
	}
	return c
}

// with adds options whose values are watched text, and so are taken as they are.
func (c choice) with(values []string) choice {
	for _, value := range values {
		c.Options = append(c.Options, option{value, value})
	}
	return c
}

// distinct sorts values, and drops the repeated, the empty and the unwanted.
func distinct(values []string, unwanted ...string) []string {
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" || slices.Contains(unwanted, value) })
}
