package logs

// log.rule: a line matches one of the user's own rules, at any level. The first rule that matches takes the line, which
// is then no log.error. Key: the rule's name.

import (
	"regexp"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/crash"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Rule is one of the user's own.
type Rule struct {
	Name, Remedy redact.Text
	Match        *regexp.Regexp
	Severity     finding.Severity
}

func (r *Reader) applyRules(line *crash.Line) bool {
	for _, rule := range r.options.Rules {
		if !rule.Match.Match(line.Record.Text) {
			continue
		}
		evidence := r.env.Evidence(line.Line, line.At, r.env.Redactor.Head(line.Record.Text, fold.EvidenceBytes))
		evidence.Before = line.Before.Lines()
		f := finding.Finding{
			ID: finding.ID(finding.LogRule, rule.Name.String()), Kind: finding.LogRule, Severity: rule.Severity,
			Title: rule.Name, Remedy: rule.Remedy, Evidence: []finding.Evidence{evidence},
		}
		if f.Remedy.IsZero() {
			f.Remedy = redact.Const("Read the line and those that led up to it. The config's rule can give a remedy of its own.")
		}
		f.CountAt(line.At, 1)
		f.AddWords(template.Describe(r.env.Redactor, finding.MessageSlot, r.env.Redactor.Head(line.Message, titleBytes))...)
		r.env.Add(f)
		return true
	}
	return false
}
