package finding

import (
	"fmt"
	"slices"
)

// Severity says how much a finding matters. A greater value is worse. It is written as its name.
type Severity int

// The severities.
const (
	Info Severity = iota
	Warning
	Critical
)

var severityNames = []string{"info", "warning", "critical"}

// SeverityNames returns the name of every severity, the mildest first.
func SeverityNames() []string { return slices.Clone(severityNames) }

// String returns the severity's name.
func (s Severity) String() string { return severityNames[min(max(s, Info), Critical)] }

// MarshalText implements encoding.TextMarshaler.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(severityNames, string(name))
	if i < 0 {
		return fmt.Errorf("severity %q is not info, warning or critical", name)
	}
	*s = Severity(i)
	return nil
}
