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

// chooses reports whether a rule takes in the whole of a finding. One that also shows in another project or source is
// not chosen, so that muting one place hides nothing in another.
func (v *View) chooses(rule ledger.Rule, e Entry) bool {
	otherKind := func(kind finding.Kind) bool {
		fits, _ := path.Match(rule.Kind, string(kind))
		return !fits
	}
	// In a fleet, any one host may have worded the kind of the whole.
	otherOnHost := func(s ledger.SourceTotal) bool { return s.Host != "" && otherKind(s.Finding.Kind) }
	if rule.Kind != "" && (otherKind(e.Kind) || slices.ContainsFunc(e.sourceTotals, otherOnHost)) {
		return false
	}
	otherProject := func(id string) bool { return !strings.EqualFold(v.projects[id], rule.Project) }
	otherSource := func(s ledger.SourceTotal) bool { return !v.takesIn(rule.Source, s) }
	current := slices.DeleteFunc(slices.Clone(e.sourceTotals), func(s ledger.SourceTotal) bool { return s.State == ledger.Ended })
	if len(current) == 0 {
		current = e.sourceTotals
	}
	return (rule.Project == "" || len(e.Sessions) > 0 && !slices.ContainsFunc(e.Sessions, otherProject)) &&
		(rule.Source == "" || !slices.ContainsFunc(current, otherSource))
}

// takesIn reports whether a selector names a source total's source. A fleet knows both only as they are redacted, with "~"
// for each host's home folder.
func (v *View) takesIn(pattern string, s ledger.SourceTotal) bool {
	own, r := v.sources[s.Source], v.state.Redactor
	if fits := names(pattern, own); fits || !strings.HasPrefix(pattern, "~") && s.Path.IsZero() {
		return fits
	}
	rooted := func(path redact.Text) string {
		if rest, home := strings.CutPrefix(path.String(), "~"); home {
			return filepath.Join(filepath.VolumeName(own)+string(filepath.Separator), "~", rest)
		}
		return path.String()
	}
	return names(rooted(r.Text(pattern)), rooted(cmp.Or(s.Path, r.Text(own))))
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

// muteOf returns the mute that hides a finding, or nil. Its own comes before a rule.
func (v *View) muteOf(e Entry) *report.Mute {
	if m, ok := v.mutes[e.ID]; ok {
		return new(v.shown(m))
	}
	for _, m := range v.rules {
		if v.chooses(m.Rule, e) {
			return new(v.shown(m))
		}
	}
	return nil
}

func (v *View) shown(m ledger.Mute) report.Mute {
	return report.Mute{Decision: m.Decision, Until: m.Until, Rule: v.spelled(m.Rule)}
}

// spelled writes a rule as the flags that make it.
func (v *View) spelled(rule ledger.Rule) redact.Text {
	var words []string
	for _, flag := range [][2]string{{"--kind", rule.Kind}, {"--project", rule.Project}, {"--source", rule.Source}} {
		if value := flag[1]; strings.ContainsAny(value, " *?[{") {
			words = append(words, flag[0], "'"+value+"'")
		} else if value != "" {
			words = append(words, flag[0], value)
		}
	}
	return v.state.Redactor.Text(strings.Join(words, " "))
}
