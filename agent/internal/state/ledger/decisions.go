package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// PresentID is SQL for the finding that $1 stands for. A cycle may merge it into another after a person has looked it up.
const PresentID = `coalesce((SELECT finding FROM aliases WHERE alias = $1), $1)`

// Rule chooses findings, also those still to come. An empty field chooses all. Its fields are as a person typed them.
type Rule struct {
	Kind    string `json:"kind"`
	Project string `json:"project"`
	Source  string `json:"source"`
}

// Target is what the mute by this rule is kept under.
func (r Rule) Target() string {
	return "rule:" + finding.ID("rule", r.Kind, strings.ToLower(r.Project), r.Source)
}

// Flags writes the rule as the command-line flags that make it.
func (r Rule) Flags() string {
	var words []string
	for _, flag := range []struct{ name, value string }{{"--kind", r.Kind}, {"--project", r.Project}, {"--source", r.Source}} {
		if strings.ContainsAny(flag.value, " *?[{") {
			words = append(words, flag.name, "'"+flag.value+"'")
		} else if flag.value != "" {
			words = append(words, flag.name, flag.value)
		}
	}
	return strings.Join(words, " ")
}

// Portable returns a rule as this ledger keeps it. A fleet's has no path that is not redacted.
func (l *Ledger) Portable(rule Rule) Rule {
	rule.Project = l.DB.StoredPath(rule.Project)
	rule.Source = l.DB.StoredPath(rule.Source)
	return rule
}

// Mute hides one finding, or all that a rule chooses.
type Mute struct {
	// Target is the finding's id, or the rule's [Rule.Target].
	Target string `json:"-"`
	Rule   Rule   `json:"rule,omitzero"`
	report.Decision
	// Until is nil if it has no end.
	Until *time.Time `json:"until"`
	// Local marks a mute in a reporter's own ledger that holds on that host alone.
	Local bool `json:"local,omitempty"`
	// Covers is from [Members.Covers], for the mute of one finding.
	Covers []string `json:"covers,omitempty"`
}

// Holds reports whether the mute covers all of a finding's members. If not it has lapsed, until a person resolves the finding.
func (m Mute) Holds(members Members) bool { return members.within(m.Covers) }

// Mutes returns those that have neither ended by now nor lapsed, in order of target.
func (l *Ledger) Mutes(ctx context.Context, now time.Time) ([]Mute, error) {
	return l.mutes(ctx, now, Mute.Holds)
}

// LocalMutes returns the mutes of a host's own ledger that are not copies of its fleet's.
func (l *Ledger) LocalMutes(ctx context.Context, now time.Time) ([]Mute, error) {
	return l.mutes(ctx, now, func(m Mute, members Members) bool { return m.Local && m.Holds(members) })
}

// StoredMutes is [Ledger.Mutes] with those that have lapsed.
func (l *Ledger) StoredMutes(ctx context.Context, now time.Time) ([]Mute, error) {
	return l.mutes(ctx, now, func(Mute, Members) bool { return true })
}

func (l *Ledger) mutes(ctx context.Context, now time.Time, keep func(Mute, Members) bool) ([]Mute, error) {
	var mutes []Mute
	err := sqldb.Read(ctx, l.DB, "read the mutes", `
		SELECT m.target, m.body, coalesce(f.members, '') FROM mutes m LEFT JOIN findings f ON f.id = m.target
		WHERE m.ends_at > $1 ORDER BY m.target`, []any{now.UnixMilli()},
		func(row *sql.Rows) error {
			var m Mute
			var body []byte
			var members string
			if err := row.Scan(&m.Target, &body, &members); err != nil {
				return err
			}
			err := l.Redactor.Unmarshal(body, &m)
			if keep(m, decodeMembers(members)) {
				mutes = append(mutes, m)
			}
			return err
		})
	return mutes, err
}

// Mute stores all the mutes or none. Each replaces any with the same target.
func (l *Ledger) Mute(ctx context.Context, mutes []Mute) error {
	if err := l.DB.Role().NoDecisions; err != nil {
		return err
	}
	return l.putMutes(ctx, mutes, `UPDATE SET ends_at = $2, body = $3`)
}

// AddMutes stores those of the mutes whose targets have none.
func (l *Ledger) AddMutes(ctx context.Context, mutes []Mute) error {
	return l.putMutes(ctx, mutes, `NOTHING`)
}

// ReplaceMutes makes these the only mutes of a host's own ledger.
func (l *Ledger) ReplaceMutes(ctx context.Context, mutes []Mute) error {
	return l.putMutes(ctx, mutes, `NOTHING`, sqldb.Stmt(`DELETE FROM mutes`))
}

// putMutes stores mutes, in one transaction that starts with statements.
func (l *Ledger) putMutes(ctx context.Context, mutes []Mute, onConflict string, statements ...sqldb.Statement) error {
	for _, m := range mutes {
		body, err := json.Marshal(m)
		if err != nil {
			return fmt.Errorf("save the mute: %w", err)
		}
		ends := int64(math.MaxInt64)
		if m.Until != nil {
			ends = m.Until.UnixMilli()
		}
		statements = append(statements, sqldb.Stmt(
			`INSERT INTO mutes VALUES (`+PresentID+`, $2, $3) ON CONFLICT (target) DO `+onConflict,
			m.Target, ends, string(body)))
	}
	return sqldb.Apply(ctx, l.DB, "save the mute", statements)
}

// Unmute deletes the mutes with these targets.
func (l *Ledger) Unmute(ctx context.Context, targets []string) error {
	if err := l.DB.Role().NoDecisions; err != nil {
		return err
	}
	var statements []sqldb.Statement
	for _, target := range targets {
		statements = append(statements, sqldb.Stmt(`DELETE FROM mutes WHERE target = `+PresentID, target))
	}
	return sqldb.Apply(ctx, l.DB, "end the mute", statements)
}
