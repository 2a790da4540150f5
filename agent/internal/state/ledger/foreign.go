package ledger

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Any host of a fleet may have written what another reads. Its texts pass through the reader's redactor. Its names and
// ids are shown as they are, so they are cut down here to what an honest host writes.

const maxWordBytes = 200

func word(s string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("._:-", r) {
			return r
		}
		return '_'
	}, s[:min(len(s), maxWordBytes)])
}

func tameFinding(f *finding.Finding) {
	f.Kind = finding.Kind(word(string(f.Kind)))
	for i, id := range f.Sessions {
		f.Sessions[i] = word(id)
	}
}

// unreadableTotal stands in for one that cannot be decoded, so that a host's damaged row fails no other host's cycle.
func unreadableTotal(count int64, at time.Time) SourceTotal {
	return SourceTotal{Finding: finding.Finding{
		Kind: unknownKind, Severity: finding.Info, Count: count, FirstSeen: at, LastSeen: at,
		Title:  redact.Const("a host's record of this finding cannot be read"),
		Remedy: redact.Const("That host's next cycle sends it again. If the host is gone, remove it with snagwatch fleet forget."),
	}}
}

func tameSession(s *finding.Session) {
	for _, field := range []*string{&s.ID, &s.Agent, &s.Parent, (*string)(&s.State), (*string)(&s.Health.Status)} {
		*field = word(*field)
	}
}
