package render

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	// maxMoments bounds a timeline in a report. show gives all of it.
	maxMoments = 6
	// maxMomentText and maxMomentPlace bound one line of it, in characters.
	maxMomentText, maxMomentPlace = 200, 28
)

// leadingTime matches the date and time that start most log lines. A timeline has a column for them.
var leadingTime = lazy.MustCompile(`^\[?(?:[\d/-]{5,10}[T ]|(?:[A-Z][a-z]{2} ){1,2}\d{1,2} )\d\d:\d\d:\d\d[\d.,:Z+-]*(?: \d{4}\]|\])? `)

// timelineRow is one line of a timeline.
type timelineRow struct{ time, place, text string }

// firstMoments keeps each finding's first moment. If those are too many, a source's first comes before the others.
func firstMoments(timeline []finding.Moment) (kept []finding.Moment) {
	chosen, findings, sources := map[int]bool{}, map[string]bool{}, map[string]bool{}
	for _, anySource := range []bool{false, true} {
		for i, m := range timeline {
			if len(chosen) < maxMoments && !findings[m.Finding] && (anySource || !sources[m.Path.String()]) {
				chosen[i], findings[m.Finding], sources[m.Path.String()] = true, true, true
			}
		}
	}
	for i, m := range timeline {
		if chosen[i] {
			kept = append(kept, m)
		}
	}
	return kept
}

// rows gives the day only where it changes.
func (in incident) rows(moments []finding.Moment) (rows []timelineRow) {
	day := ""
	for _, m := range moments {
		row := timelineRow{place: clipped(momentPlace(m.Evidence), maxMomentPlace), text: clipped(in.wording(m), maxMomentText)}
		if at := m.Time.UTC(); !at.IsZero() {
			if row.time = at.Format(time.TimeOnly); day != "" && day != at.Format(time.DateOnly) {
				row.time = at.Format("01-02 ") + row.time
			}
			day = at.Format(time.DateOnly)
		}
		rows = append(rows, row)
	}
	return rows
}

// momentPlace names a source briefly. Every Copilot transcript has the same name, so its folder tells them apart.
func momentPlace(e finding.Evidence) string {
	folder, name := path.Split(filepath.ToSlash(flat(e.Path)))
	if name == "events.jsonl" && folder != "" {
		return fmt.Sprintf("%.*s/%s", minPrefix, path.Base(folder), name)
	}
	return name
}

// wording is a moment's line without its time. A JSON record says little in one line, so its finding's title stands in.
func (in incident) wording(m finding.Moment) string {
	text := leadingTime.ReplaceAllString(flat(m.Text), "")
	if i := slices.IndexFunc(in.members, func(f report.Finding) bool { return f.ID == m.Finding }); i >= 0 && (text == "" || text[0] == '{') {
		return flat(in.members[i].Title)
	}
	return text
}

// links writes an incident's findings and timeline, each cut to one line.
func (t *terminal) links(heading string, e entry) {
	if len(e.linked) == 0 {
		return
	}
	t.paragraph("", heading)
	for _, b := range e.linked {
		room := t.room() - 2
		lines := []string{clipped(b.label+"  "+joined(": ", clipped(b.place, room/3), b.text), room)}
		if t.stacked() {
			lines = wrap(clipped(b.label+" · "+joined(": ", b.place, b.text), 2*room), room)
		}
		t.indented(2, lines)
		if b.detail != "" {
			t.indented(4, wrap(b.detail, room-2))
		}
		if b.command != "" {
			t.row("", "    > "+t.paint(cyan, b.command))
		}
	}
	if len(e.timeline) > 0 {
		t.row("", "Timeline (UTC):")
	}
	places := 0
	for _, row := range e.timeline {
		places = max(places, cells(row.place))
	}
	for _, row := range e.timeline {
		when := fmt.Sprintf("  %-8s  ", cmp.Or(row.time, "?"))
		if t.stacked() {
			t.row("", clipped(when+row.place, t.room()))
			t.indented(4, wrap(clipped(row.text, t.room()-4), t.room()-4))
		} else {
			t.row("", clipped(when+padded(row.place, places)+"  "+row.text, t.room()))
		}
	}
}

func (t *terminal) indented(by int, lines []string) {
	for _, line := range lines {
		t.row("", strings.Repeat(" ", by)+line)
	}
}

func (d *document) links(heading string, e entry) {
	if len(e.linked) == 0 {
		return
	}
	d.printf("- %s\n", heading)
	for _, b := range e.linked {
		d.printf("  ")
		d.item(b.label, joined(" ", joined(": ", b.place, b.text), bracketed(b.id), b.detail))
	}
	if len(e.timeline) > 0 {
		d.printf("- Timeline (UTC):\n")
	}
	for _, row := range e.timeline {
		d.printf("  - %s\n", joined(" ", row.time, code(row.place), code(row.text)))
	}
}
