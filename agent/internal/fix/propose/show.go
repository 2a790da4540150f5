package propose

import (
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// sampleLines is how much of a test shows the project's style.
	sampleLines = 40
	// maxFileList bounds the paths that a prompt lists.
	maxFileList = 40
	// maxQuotedBytes bounds a line or a path that is quoted in a sentence.
	maxQuotedBytes = 160
)

func (j *job) prompt() (prompts.Prompt, error) {
	subject := prompts.FixSubject{
		Around: j.Around, Found: j.found, InLogs: j.InLogs != nil,
		Finding: j.Finding, Excerpts: j.excerpts(), MayAsk: j.mayAsk(), TestPlan: j.Redactor.Text(j.plan.advice),
		Failures: j.failures, Problem: redact.Join([]redact.Text{j.last.problem, j.unshown}, ". "), Tried: j.last.tried, Output: j.last.output,
	}
	subject.Earlier, subject.Instruction = j.Revises.Diff, j.Revises.Revision.Words
	if j.Analysis != nil {
		subject.Cause = j.Analysis.Cause
	}
	for _, p := range slices.SortedStableFunc(slices.Values(j.Rejected), func(a, b proposal.Proposal) int { return b.Changed.Compare(a.Changed) }) {
		subject.Rejected = append(subject.Rejected, redact.Join([]redact.Text{p.Reason, redact.Sprintf("(the fix was: %s)", p.Title)}, " "))
	}
	others := slices.DeleteFunc(slices.Concat(j.tree.Sources, j.tree.Tests), func(name string) bool {
		return slices.ContainsFunc(subject.Excerpts, func(e prompts.Excerpt) bool { return e.File.Path.String() == name })
	})
	subject.FileCount = len(others)
	for _, name := range locate.Nearest(others, j.places[0].Path)[:min(len(others), maxFileList)] {
		subject.Files = append(subject.Files, j.quoted(name))
	}
	prompt, err := prompts.Fix(j.Redactor, subject, j.Config.PromptTokens)
	if errors.Is(err, prompts.ErrBudget) {
		err = fmt.Errorf("%w; raise fix.prompt_tokens", err)
	}
	return prompt, err
}

func (j *job) quoted(text string) redact.Text {
	return j.Redactor.Text(text).OneLine().Clip(maxQuotedBytes)
}

func (j *job) mayAsk() int {
	if j.lookupRounds >= maxLookupRounds {
		return 0
	}
	return max(j.Config.ExtraFiles-len(j.found), 0)
}

// grant answers the model's look-ups, and notes the first that is one too many.
func (j *job) grant(lookups []prompts.Lookup) {
	for _, l := range lookups {
		switch {
		case slices.ContainsFunc(j.found, func(f prompts.Found) bool { return f.Lookup == l }):
		case j.mayAsk() == 0:
			j.unshown = redact.Sprintf("You asked for more than can be shown, from %s on", j.quoted(l.Text))
			return
		case l.Kind != prompts.LookupLogs:
			j.found = append(j.found, j.tree.LookUp(l, j.places[0].Path))
		case j.InLogs != nil:
			j.found = append(j.found, j.InLogs(l))
		default:
			j.found = append(j.found, prompts.Found{Lookup: l, Summary: redact.Const("the logs cannot be searched here")})
		}
	}
}

// excerpts returns what to show, the most useful first. Of what the model asked for, each one's start comes before
// any one's end, and the newest first.
func (j *job) excerpts() []prompts.Excerpt {
	all := slices.Clone(j.lead)
	for part, more := 0, true; more; part++ {
		more = false
		for _, found := range slices.Backward(j.found) {
			if part < len(found.Excerpts) {
				all, more = append(all, found.Excerpts[part]), true
			}
		}
	}
	if name := j.plan.sample; name != "" {
		note := redact.Const("An existing test, to show the style. Do not repeat it.")
		all = append(all, j.tree.Excerpt(name, 1, sampleLines/2, note), j.tree.Excerpt(name, 1, sampleLines, note))
	}
	return append(all, j.rest...)
}
