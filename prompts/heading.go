package prompts

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// heading introduces a finding above its first line. Only the first cause is told in full.
func (d *evidenceList) heading(member int, own finding.Evidence) redact.Text {
	f := d.Findings[member]
	facts := []redact.Text{redact.Sprintf("%s in %s", d.redactor.Text(string(f.Kind)), d.label(baseName(d.redactor, own.Path))), history(f)}
	var title redact.Text
	// An error line's title is only its template.
	if f.Kind != finding.LogError {
		title = d.label(f.Title)
	}
	if member > 0 {
		return redact.Join([]redact.Text{redact.Sprintf("Linked fault: %s", redact.Join(facts, ", ")), title}, ": ")
	}
	facts = append(facts, d.Status)
	if !own.Time.IsZero() {
		facts = append(facts, d.redactor.Text("e1 at "+own.Time.UTC().Format("2006-01-02 15:04 UTC")))
	}
	lines := []redact.Text{redact.Join([]redact.Text{redact.Sprintf("Fault: %s", redact.Join(facts, ", ")), title}, ": ")}
	if at := f.Location; at != nil {
		lines = append(lines, redact.Sprintf("At: %s, %s:%d", d.label(at.Function), d.label(baseName(d.redactor, at.File)), at.Line))
	}
	if names := f.Names(); f.Count > 1 && len(names) > 1 {
		lines = append(lines, redact.Sprintf("Seen with, the latest first: %s", d.label(finding.List(names))))
	}
	if s := d.Context.Session; s != nil {
		agent := redact.Join([]redact.Text{d.redactor.Text(s.Agent), d.label(s.Version)}, " ")
		lines = append(lines, redact.Sprintf("Agent: %s, session now %s", agent, d.redactor.Text(string(s.State))))
	}
	// For these two kinds the remedy says only to read the evidence.
	if !f.Remedy.IsZero() && f.Kind != finding.LogError && f.Kind != finding.Crash {
		lines = append(lines, redact.Sprintf("Advice already given: %s", d.label(f.Remedy)))
	}
	return redact.Join(lines, "\n")
}

// history says how often a finding has occurred, and how that is spread.
func history(f finding.Finding) redact.Text {
	if f.Count <= 1 {
		return redact.Const("once")
	}
	text := redact.Sprintf("%d times", f.Count)
	if lasted := f.LastSeen.Sub(f.FirstSeen); lasted >= time.Second {
		text = redact.Sprintf("%s over %s", text, span(lasted))
	}
	if n := len(f.Hours); n > 1 {
		text = redact.Sprintf("%s (%d in the latest hour)", text, f.Hours[n-1].Count)
	}
	if len(f.Sessions) > 1 {
		text = redact.Sprintf("%s in %d sessions", text, len(f.Sessions))
	}
	return text
}

// span tells a duration in one unit.
func span(d time.Duration) redact.Text {
	switch {
	case d < 2*time.Minute:
		return redact.Sprintf("%ds", int64(d/time.Second))
	case d < 2*time.Hour:
		return redact.Sprintf("%dm", int64(d/time.Minute))
	case d < 48*time.Hour:
		return redact.Sprintf("%dh", int64(d/time.Hour))
	}
	return redact.Sprintf("%dd", int64(d/(24*time.Hour)))
}

// baseName returns a file's name. A transcript's is mostly a long id, which says nothing.
func baseName(r *redact.Redactor, path redact.Text) redact.Text {
	name := path.String()[strings.LastIndexAny(path.String(), `/\`)+1:]
	if strings.HasSuffix(name, ".jsonl") && len(name) > len("0caa6342-b446-4b5d-80f5-c9dcb14312aa") {
		return redact.Const("a transcript")
	}
	return r.Text(name)
}
