package diagnostics

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/incident"
)

// Incidents links the findings that share a session, a process or a moment. A finding is in one incident at most, and
// most are in none. The result does not depend on the order of the findings.
func Incidents(findings []finding.Finding) []finding.Incident { return incident.Link(findings) }
