package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A note lists at most so many open calls, faults and gaps, and so many bytes of each fault.
const maxOpenCalls, maxFaults, maxGaps, faultBytes = 10, 6, 5, 400

// Checkpoint is a hand-over note, from which a fresh session can go on.
type Checkpoint struct {
	Session finding.Session `json:"session"`
	// Transcript is where the whole record lies. It is for opening, so it may show a user's name.
	Transcript redact.Text `json:"transcript"`
	Goal       Section     `json:"goal"`
	Completed  Section     `json:"completed_work"`
	Files      Section     `json:"changed_files"`
	Decisions  Section     `json:"architecture_decisions"`
	Issues     Section     `json:"known_issues"`
	OpenCalls  Section     `json:"open_calls"`
	NextSteps  Section     `json:"next_steps"`
	// Unread says what part of the transcripts the note could not draw on.
	Unread Section `json:"unread"`
	// RewordedBy names the model that reworded some of the sections, if one did.
	RewordedBy redact.Text `json:"reworded_by"`
	// Private says that the note must not leave this machine.
	Private bool `json:"private"`
}

// Read reads a session and its sub-agents from the start, and returns their note.
func Read(ctx context.Context, settings source.Settings, of finding.Session, known []finding.Session) (*Checkpoint, error) {
	settings.Paths = nil
	settings.Home = ""
	settings.All = true
	settings.Probe = false
	s := scan.New(settings, nil, scan.DefaultLimits)
	if err := s.Discover(nil); err != nil {
		return nil, err
	}
	r := &reader{scan: s, redactor: settings.Redactor, builder: New(settings.Redactor)}
	if err := r.readSession(ctx, of, known); err != nil {
		return nil, err
	}
	verdict := s.Judge()
	if len(verdict.Faults) > 0 {
		return nil, fmt.Errorf("%s: %s", verdict.Faults[0].Path, verdict.Faults[0].Error)
	}
	main := cmp.Or(of.ID, s.MainSession(of.Source))
	i := slices.IndexFunc(verdict.Sessions, func(s finding.Session) bool { return s.ID == main && s.Source == of.Source })
	if i < 0 {
		return nil, fmt.Errorf("session %s is no longer in %s: `snagwatch scan` brings the list of sessions up to date", main, of.Source)
	}
	return r.checkpoint(verdict.Sessions[i], verdict), nil
}

func (r *reader) checkpoint(root finding.Session, verdict scan.Verdict) *Checkpoint {
	members := descendants(root, verdict.Sessions)
	note := r.builder.Note(root.Folder, r.thread(root).Open)
	issues := r.faults(members, verdict.Conditions)
	issues.join(note.Issues)
	root.Health.Risks = append([]redact.Text{}, root.Health.Risks...)
	root.Folder = root.Folder.FromHome()
	note.Session = root
	note.Transcript = r.redactor.Path(root.Source)
	note.Private = len(verdict.Private) > 0
	note.Issues = issues
	note.OpenCalls = r.openCalls(members)
	note.Unread = firstOf(r.gaps, maxGaps)
	for _, section := range []*Section{&note.Goal, &note.Completed, &note.Files, &note.Decisions, &note.NextSteps} {
		section.Items = append([]redact.Text{}, section.Items...) // an empty list is [] in JSON, not null
	}
	return note
}

// thread returns the summary of a session that has been judged.
func (r *reader) thread(s finding.Session) *detect.Thread {
	thread, _ := r.scan.Thread(s) // a scan with no archive cannot fail here
	return thread
}

// faults lists what the rules found, the worst and newest first.
func (r *reader) faults(members []finding.Session, conditions []finding.Condition) Section {
	var found []finding.Finding
	for _, condition := range conditions {
		found = append(found, condition.Finding)
	}
	for _, occurrence := range r.occurrences {
		found = append(found, occurrence.Finding)
	}
	slices.SortStableFunc(found, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), b.LastSeen.Compare(a.LastSeen))
	})
	var items []redact.Text
	for _, f := range found {
		ours := slices.ContainsFunc(members, func(s finding.Session) bool { return slices.Contains(f.Sessions, s.ID) })
		if !ours || f.Severity == finding.Info || !f.Kind.Is(finding.HandedOver) {
			continue
		}
		item := redact.Sprintf("%s (%s)", f.Title.OneLine().Clip(faultBytes), r.minute(f.LastSeen))
		if f.Kind == finding.SessionToolLost {
			item = redact.Sprintf("%s. Check its effects before running it again.", item)
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	section := firstOf(items, maxFaults)
	section.LeftOut += r.unfollowed
	return section
}

func (r *reader) openCalls(members []finding.Session) Section {
	var items []redact.Text
	for i, member := range members {
		var by redact.Text
		if i > 0 {
			by = redact.Const(" by a sub-agent")
			if member.State == finding.Ended {
				continue
			}
			items = append(items, redact.Sprintf("A sub-agent has not finished: %s", member.Title))
		}
		for _, call := range r.thread(member).Calls {
			items = append(items, redact.Sprintf("`%s`, started%s at %s, has no result. It may have run fully, partly or not at all.",
				call.Label, by, r.minute(call.Start.Time)))
		}
	}
	return firstOf(items, maxOpenCalls)
}

func (r *reader) minute(t time.Time) redact.Text {
	return r.redactor.Text(t.UTC().Format("2006-01-02 15:04 UTC"))
}

func firstOf(items []redact.Text, limit int) Section {
	shown := min(len(items), limit)
	return Section{Items: append([]redact.Text{}, items[:shown]...), LeftOut: len(items) - shown}
}

// descendants returns root and all the sessions below it, parents first.
func descendants(root finding.Session, all []finding.Session) []finding.Session {
	members, taken := []finding.Session{root}, map[string]bool{root.ID: true}
	for i := 0; i < len(members) && root.ID != ""; i++ {
		for _, s := range all {
			if s.Parent == members[i].ID && s.Agent == root.Agent && !taken[s.ID] {
				taken[s.ID] = true
				members = append(members, s)
			}
		}
	}
	return members
}
