package logs

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// StoredTemplates decodes a State's templates as they were saved, with no redaction on the way.
type StoredTemplates struct {
	Templates struct{ Templates []struct{ Text string } }
}

// RenamesSince returns a rename for each template whose text, and so whose finding's id, changed when it was loaded.
func (s *State) RenamesSince(stored StoredTemplates) (renames []finding.Rename) {
	for i, old := range stored.Templates.Templates {
		if t := s.Templates.Templates[i]; t != nil && t.Text.String() != old.Text {
			renames = append(renames, finding.Rename{
				From: finding.ID(finding.LogError, old.Text), To: errorID(t.Text), Title: errorTitle(redact.Text{}, t.Text),
			})
		}
	}
	return renames
}
