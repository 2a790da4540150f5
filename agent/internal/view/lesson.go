package view

import (
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxWorkarounds bounds those that a finding in full gives. JSON has every attempt.
const maxWorkarounds = 3

// lessonFacts says what a fault has cost, what worked instead, and what to tell the agents.
func lessonFacts(f report.Finding) (facts render.Notes) {
	facts.Add("Cost", Cost(f.Cost))
	if f.Lesson == nil {
		return facts
	}
	ways := f.Lesson.Workarounds()
	for _, way := range ways[:min(len(ways), maxWorkarounds)] {
		worked, failed := phrase.Line(way.Example.Worked), phrase.Line(way.Example.Failed)
		facts.Add("Worked", fmt.Sprintf("`%s` after `%s`, in %s", worked, failed, phrase.Count(way.Sessions, "session")))
	}
	facts.Add("Line to add", phrase.Line(f.Lesson.Advice()))
	return facts
}

// Cost words a cost, or is empty if there is none.
func Cost(c finding.Cost) string {
	taken := phrase.Count(c.Seconds, "second")
	if d := time.Duration(c.Seconds) * time.Second; d >= 2*time.Minute {
		taken = phrase.Count(int64(d.Round(time.Minute).Minutes()), "minute")
	}
	return phrase.Join(", ", phrase.If(c.Calls > 0, phrase.Count(c.Calls, "call")), phrase.If(c.Tokens > 0, phrase.Count(c.Tokens, "token")), phrase.If(c.Seconds > 0, taken))
}

// Effect says in a sentence or two whether a merged line of instructions has helped. It is empty for nil.
func Effect(e *report.Effect) string {
	if e == nil {
		return ""
	}
	before := fmt.Sprintf("%d of %s met the fault before the merge", e.MetBefore, phrase.Count(e.Before, "session"))
	switch {
	case e.Since == 0:
		return "Too early to tell: " + before + ", and none has started since."
	case e.Failed:
		return fmt.Sprintf("It has not helped: %s, and %d of %d since.", before, e.MetSince, e.Since)
	}
	verdict := fmt.Sprintf("%s%s, and %d of %d since.", phrase.If(e.MetSince == 0, "Not seen since: "), before, e.MetSince, e.Since)
	return verdict + phrase.Around(" That has saved about ", Cost(e.Saved), ".")
}

func (c *commands) costEntry(change report.Change) render.Entry {
	return render.Entry{
		Label: finding.Finding{Kind: change.Kind}.Label(), Headline: phrase.Line(change.Title), Lines: []string{phrase.FullStop(Cost(change.Cost))},
		Command: render.Command{Line: c.command("show", c.findingID(change.ID))},
	}
}

func (o Options) effectEntry(f report.Fix) render.Entry {
	command := o.FixCommand("show", ShortHash(f.ID))
	if f.Effect.Failed {
		command = o.FixCommand("propose")
	}
	return render.Entry{
		Label: "MERGED", Headline: InRepository(f.Repository, phrase.Line(f.Title)), Lines: []string{Effect(f.Effect)},
		Command: render.Command{Line: command},
	}
}
