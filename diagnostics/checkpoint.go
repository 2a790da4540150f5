package diagnostics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/checkpoint"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A note lists at most so many open calls, faults and gaps, and so many bytes of each fault.
const maxOpenCalls, maxFaults, maxGaps, faultBytes = 10, 6, 5, 400

// Checkpoint is a hand-over note, from which a fresh session can go on.
type Checkpoint struct {
	Session finding.Session `json:"session"`
	// Transcript is where the whole record lies. It is for opening, so it may show a user's name.
	Transcript redact.Text       `json:"transcript"`
	Goal       CheckpointSection `json:"goal"`
	Completed  CheckpointSection `json:"completed_work"`
	Files      CheckpointSection `json:"changed_files"`
	Decisions  CheckpointSection `json:"architecture_decisions"`
	Issues     CheckpointSection `json:"known_issues"`
	OpenCalls  CheckpointSection `json:"open_calls"`
	NextSteps  CheckpointSection `json:"next_steps"`
	// Unread says what part of the transcripts the note could not draw on.
	Unread CheckpointSection `json:"unread"`
	// RewordedBy names the model that reworded some of the sections, if one did.
	RewordedBy redact.Text `json:"reworded_by"`
	// Private says that the note must not leave this machine.
	Private bool `json:"private"`
}

// CheckpointSection is what stands under one heading. Each item is one line, with code between backticks.
type CheckpointSection struct {
	Items []redact.Text `json:"items"`
	// LeftOut counts the items that there was no room for.
	LeftOut int `json:"left_out"`
}

// NewCheckpoint reads a session and its sub-agents from the start. The session is one of known, or has only its Source
// set, to a transcript's absolute path. Of the settings, those that say where to look are ignored. It saves nothing.
func NewCheckpoint(ctx context.Context, settings Settings, of finding.Session, known []finding.Session) (*Checkpoint, error) {
	settings.Paths, settings.Home, settings.All, settings.Probe = nil, "", true, false
	scan, err := Discover(settings, nil)
	if err != nil {
		return nil, err
	}
	h := &handover{Scan: scan, builder: checkpoint.New(settings.Redactor)}
	if err := h.read(ctx, of, known); err != nil {
		return nil, err
	}
	verdict := scan.Judge()
	if len(verdict.Faults) > 0 {
		return nil, fmt.Errorf("%s: %s", verdict.Faults[0].Path, verdict.Faults[0].Error)
	}
	main := cmp.Or(of.ID, h.sources[of.Source].summary.Transcript.Main().ID)
	i := slices.IndexFunc(verdict.Sessions, func(s finding.Session) bool { return s.ID == main && s.Source == of.Source })
	if i < 0 {
		return nil, fmt.Errorf("session %s is no longer in %s: `snagwatch scan` brings the list of sessions up to date", main, of.Source)
	}
	return h.note(verdict.Sessions[i], verdict), nil
}

func (h *handover) note(root finding.Session, verdict Verdict) *Checkpoint {
	members := descendants(root, verdict.Sessions)
	note := h.builder.Note(root.Folder, h.thread(root).Open)
	faults := h.faults(members, verdict.Conditions)
	note.Issues.Items, note.Issues.LeftOut = append(faults.Items, note.Issues.Items...), note.Issues.LeftOut+faults.LeftOut
	root.Health.Risks = append([]redact.Text{}, root.Health.Risks...)
	root.Folder = root.Folder.FromHome()
	section := func(s checkpoint.Section) CheckpointSection {
		return CheckpointSection{Items: append([]redact.Text{}, s.Items...), LeftOut: s.LeftOut}
	}
	return &Checkpoint{
		Session: root, Transcript: h.settings.Redactor.Path(root.Source), Goal: section(note.Goal), Completed: section(note.Completed), Files: section(note.Files),
		Decisions: section(note.Decisions), Issues: section(note.Issues), NextSteps: section(note.NextSteps),
		OpenCalls: h.openCalls(members), Unread: firstOf(h.gaps, maxGaps), Private: len(verdict.Private) > 0,
	}
}

// faults lists what the rules found, the worst and newest first.
func (h *handover) faults(members []finding.Session, conditions []finding.Condition) CheckpointSection {
	var found []finding.Finding
	for _, condition := range conditions {
		found = append(found, condition.Finding)
	}
	for _, occurrence := range h.occurrences {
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
		item := redact.Sprintf("%s (%s)", f.Title.OneLine().Clip(faultBytes), h.minute(f.LastSeen))
		if f.Kind == finding.SessionToolLost {
			item = redact.Sprintf("%s. Check its effects before running it again.", item)
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	section := firstOf(items, maxFaults)
	section.LeftOut += h.unfollowed
	return section
}

func (h *handover) openCalls(members []finding.Session) CheckpointSection {
	var items []redact.Text
	for i, member := range members {
		var by redact.Text
		if i > 0 {
			if by = redact.Const(" by a sub-agent"); member.State == finding.Ended {
				continue
			}
			items = append(items, redact.Sprintf("A sub-agent has not finished: %s", member.Title))
		}
		for _, call := range h.thread(member).Calls {
			items = append(items, redact.Sprintf("`%s`, started%s at %s, has no result. It may have run fully, partly or not at all.",
				call.Label, by, h.minute(call.Start.Time)))
		}
	}
	return firstOf(items, maxOpenCalls)
}

func (h *handover) minute(t time.Time) redact.Text {
	return h.settings.Redactor.Text(t.UTC().Format("2006-01-02 15:04 UTC"))
}

func firstOf(items []redact.Text, limit int) CheckpointSection {
	shown := min(len(items), limit)
	return CheckpointSection{Items: append([]redact.Text{}, items[:shown]...), LeftOut: len(items) - shown}
}

// descendants returns root and all the sessions below it, parents first.
func descendants(root finding.Session, all []finding.Session) []finding.Session {
	members, taken := []finding.Session{root}, map[string]bool{root.ID: true}
	for i := 0; i < len(members) && root.ID != ""; i++ {
		for _, s := range all {
			if s.Parent == members[i].ID && s.Agent == root.Agent && !taken[s.ID] {
				members, taken[s.ID] = append(members, s), true
			}
		}
	}
	return members
}
