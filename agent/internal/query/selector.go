package query

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// selectsRecord reports whether a finding fits q's selectors and times.
func (s *snapshot) selectsRecord(q Query, r ledger.Record) bool {
	inTime := !r.LastSeen.Before(q.indexFilter().SeenSince) && !r.LastChange.At.Before(q.changedSince)
	return inTime && s.selects(q, r.Class(), r.Sessions, r.SourceTotals)
}

// selects reports whether q's selectors take a finding of this class, in these sessions and sources.
func (s *snapshot) selects(q Query, class report.Class, sessions []string, totals []ledger.SourceTotal) bool {
	inSource := func(total ledger.SourceTotal) bool { return s.takesIn(q.Filter.Source, total) }
	if q.OnlySeverity && class.Severity != q.Filter.Severity || q.NoHistory && class.History {
		return false
	}
	return class.Severity >= q.Filter.Severity && fitsKind(q.Filter.Kind, class.Kind) &&
		(q.Filter.Source == "" || slices.ContainsFunc(totals, inSource)) &&
		(q.anyTotal == nil || slices.ContainsFunc(totals, q.anyTotal)) &&
		s.covers(q.Rule, class.Kind, sessions, totals)
}

// covers reports whether a rule takes in the whole of a finding. It does not cover one that also shows in another project
// or source, so that muting one place hides nothing in another.
func (s *snapshot) covers(rule ledger.Rule, kind finding.Kind, sessions []string, totals []ledger.SourceTotal) bool {
	if rule == (ledger.Rule{}) {
		return true
	}
	// In a fleet, any one host may have set the kind of the sum.
	ofKind := func(total ledger.SourceTotal) bool {
		return total.Host == "" || fitsKind(rule.Kind, total.Finding.Kind)
	}
	if !fitsKind(rule.Kind, kind) || !every(totals, ofKind) {
		return false
	}
	inProject := func(id string) bool { return strings.EqualFold(s.projects[id], rule.Project) }
	if rule.Project != "" && (len(sessions) == 0 || !every(sessions, inProject)) {
		return false
	}
	// A source in which a condition has ended counts only if it has ended in all.
	ended := func(total ledger.SourceTotal) bool { return total.State == ledger.Ended }
	allEnded := every(totals, ended)
	inSource := func(total ledger.SourceTotal) bool { return ended(total) && !allEnded || s.takesIn(rule.Source, total) }
	return rule.Source == "" || every(totals, inSource)
}

// fitsKind reports whether a kind fits a pattern like session.*. The empty pattern takes all.
func fitsKind(pattern string, kind finding.Kind) bool {
	fits, _ := path.Match(pattern, string(kind))
	return fits || pattern == ""
}

// takesIn reports whether a selector names a source total's source. A fleet knows both only as they are redacted, with "~"
// for each host's home folder.
func (s *snapshot) takesIn(pattern string, total ledger.SourceTotal) bool {
	own := s.sources[total.Source]
	if names(pattern, own) {
		return true
	}
	if !strings.HasPrefix(pattern, "~") && total.Path.IsZero() {
		return false
	}
	rooted := func(path redact.Text) string {
		if rest, ok := strings.CutPrefix(path.String(), "~"); ok {
			return filepath.Join(filepath.VolumeName(own)+string(filepath.Separator), "~", rest)
		}
		return path.String()
	}
	r := s.state.Redactor
	return names(rooted(r.Text(pattern)), rooted(cmp.Or(total.Path, r.Text(own))))
}

// names reports whether a path, a folder or a glob takes in a source. One that is not absolute is about the last part
// of the source's name.
func names(pattern, source string) bool {
	if !filepath.IsAbs(pattern) {
		_, name, _ := strings.Cut(source, ":") // a command or a probe
		fits, _ := doublestar.PathMatch(pattern, filepath.Base(source))
		return fits || pattern == source || pattern == name
	}
	for ; source != filepath.Dir(source); source = filepath.Dir(source) {
		if fits, _ := doublestar.PathMatch(pattern, source); fits || pattern == source {
			return true
		}
	}
	return pattern == source
}

// MuteOf returns the mute that hides a finding, or nil. Its own comes before a rule. It passes over the mutes with the
// ignored targets.
func (s *snapshot) MuteOf(r ledger.Record, ignored ...string) *report.Mute {
	if m, ok := s.mutes[r.ID]; ok && !slices.Contains(ignored, m.Target) {
		return new(s.reportMute(m))
	}
	for _, m := range s.rules {
		if !slices.Contains(ignored, m.Target) && s.covers(m.Rule, r.Kind, r.Sessions, r.SourceTotals) {
			return new(s.reportMute(m))
		}
	}
	return nil
}

// HasRule reports whether there is a mute by exactly this rule.
func (s *snapshot) HasRule(rule ledger.Rule) bool {
	return slices.ContainsFunc(s.rules, func(m ledger.Mute) bool { return m.Target == rule.Target() })
}

// Rule is a mute that was made with selectors. Target names it.
type Rule struct {
	report.Mute
	Target string
}

// Rules returns the mutes that were made with selectors.
func (s *snapshot) Rules() (rules []Rule) {
	for _, m := range s.rules {
		rules = append(rules, Rule{s.reportMute(m), m.Target})
	}
	return rules
}

// MembersOf returns what a new mute of this finding covers, for [ledger.Mute.Covers].
func (s *snapshot) MembersOf(r ledger.Record) []string {
	return r.Members.Covers(r.Finding.Finding, s.withheld[r.ID].Members)
}

func (s *snapshot) reportMute(m ledger.Mute) report.Mute {
	return report.Mute{Decision: m.Decision, Until: m.Until, Rule: s.state.Redactor.Text(m.Rule.Flags())}
}
