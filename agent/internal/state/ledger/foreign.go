package ledger

import (
	"fmt"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Any host of a fleet may have written what another reads. Its texts pass through the reader's redactor. Its names and
// ids are shown as they are, so they are cut down here to what an honest host writes.

const maxWordBytes = 200

// SafeName cuts a name to 200 bytes, and replaces each character that no honest host would write.
func SafeName(s string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("._:-", r) {
			return r
		}
		return '_'
	}, s[:min(len(s), maxWordBytes)])
}

func cleanFinding(f *finding.Finding) {
	f.Kind = finding.Kind(SafeName(string(f.Kind)))
	if f.Lesson != nil {
		f.Lesson.Obstacle = finding.Obstacle(SafeName(string(f.Lesson.Obstacle)))
		for i, a := range f.Lesson.Attempts {
			f.Lesson.Attempts[i].Agent = SafeName(a.Agent)
		}
	}
	for i, id := range f.Sessions {
		f.Sessions[i] = SafeName(id)
	}
}

// unreadableTotal stands in for one that cannot be decoded, so that a host's damaged row fails no other host's cycle.
func unreadableTotal(count int64, at time.Time) SourceTotal {
	return SourceTotal{Finding: finding.Finding{
		Kind: UnknownKind, Severity: finding.Info, Count: count, FirstSeen: at, LastSeen: at,
		Title:  redact.Const("a host's record of this finding cannot be read"),
		Remedy: redact.Const("That host's next cycle sends it again. If the host is gone, remove it with snagwatch fleet forget."),
	}}
}

// HostName returns the name in a host's key. Short-lived hosts of one name differ after a plus sign.
func HostName(key string) string {
	name, _, _ := strings.Cut(key, "+")
	return SafeName(name)
}

// HostCondition returns SQL that is true of the hosts of this name, or of all if it is empty. It appends its argument to args.
func HostCondition(name string, args ...any) (string, []any) {
	if name == "" {
		return "true", args
	}
	if HostName(name) != name { // no host has it, and it may not be text that a server takes
		return "false", args
	}
	return fmt.Sprintf(`host IN (SELECT host FROM hosts WHERE name = $%d)`, len(args)+1), append(args, name)
}
