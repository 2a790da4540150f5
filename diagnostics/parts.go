package diagnostics

// A session may go on in a new file, as a Codex thread does when it is reverted. Each file is folded on its own. The
// part that moved last stands for the session, and is listed with the totals of all.

import (
	"cmp"
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxParts bounds the earlier files that a checkpoint follows.
const maxParts = 100

// otherParts returns the other files of a root session in the family in hand, oldest first. Copies count once.
func (j *judgement) otherParts(format *transcript.Format, root *session.Tree) []*session.Summary {
	if format.Part == nil || len(j.origins) == 1 {
		return nil
	}
	own := format.Part(j.origins[root.Summary].key())
	byPart := map[string]*session.Summary{}
	for summary, src := range j.origins {
		if summary.ID != root.ID || src.summary.Format != format.Agent {
			continue
		}
		part := format.Part(src.key())
		if copied := byPart[part]; part != own && (copied == nil || summary.LastActive.After(copied.LastActive)) {
			byPart[part] = summary
		}
	}
	var parts []*session.Summary
	for _, summary := range byPart {
		parts = append(parts, summary)
	}
	slices.SortFunc(parts, func(a, b *session.Summary) int { return a.LastActive.Compare(b.LastActive) })
	return parts
}

// addParts gives a session its first title, and the tokens and work of its earlier files. What was taken back counts
// too, since it was paid for.
func addParts(s *finding.Session, earlier []*session.Summary) {
	for _, part := range slices.Backward(earlier) {
		s.Title = cmp.Or(part.Title, s.Title)
		s.Tokens.Input += part.Tokens.Input
		s.Tokens.Cached += part.Tokens.Cached
		s.Tokens.Output += part.Tokens.Output
		s.Health.Work = finding.Work(session.Counts(s.Health.Work).Plus(part.Work.Counts))
	}
}

// historyBase is the start of a file that is a later one's history.
type historyBase struct {
	path  string
	bytes int64
}

// readBases shows the builder the history that a transcript continues, oldest first.
func (h *handover) readBases(ctx context.Context, path string) {
	var bases []historyBase
	for len(bases) < maxParts {
		base := h.baseOf(path)
		if base.path == "" && base.bytes > 0 {
			h.gap(redact.Const("The session's earlier history: the file that it was continued from is gone."))
		}
		if base.path == "" || slices.Contains(bases, base) {
			break
		}
		bases, path = append(bases, base), base.path
	}
	if len(bases) == maxParts {
		h.gap(redact.Sprintf("The session's history before its last %d reverts.", maxParts))
	}
	for _, base := range slices.Backward(bases) {
		h.observe = func(id string, step *session.Step, change session.Change) {
			if step.Line.Offset < base.bytes {
				h.builder.Observe(id, true, step, change)
			}
		}
		if err := h.fold(ctx, base.path, nil); err != nil {
			h.gap(redact.Sprintf("The session's earlier history: %s", h.settings.Redactor.Text(err.Error())))
		}
	}
}

// baseOf returns the zero value for a file that cannot be read, which folding it then reports.
func (h *handover) baseOf(path string) (base historyBase) {
	if !isFile(path) {
		return base
	}
	files := tail.Find([]string{path}, h.policy.unread).Sources
	if len(files) != 1 || files[0].Path != path || !refusal(files[0]).IsZero() {
		return base
	}
	lines, err := tail.Open(files[0], tail.Cursor{}, tail.Options{Now: h.settings.Now, All: true, Rewrites: true, ToEnd: true})
	if err != nil {
		return base
	}
	defer lines.Close()
	if !lines.Next() {
		return base
	}
	first := lines.Line().Text
	if format := recogniseAgent(path, first); format != nil && format.Base != nil {
		base.path, base.bytes = format.Base(path, jsonview.Loose(string(first)))
	}
	return base
}
