package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// maxBars bounds a sparkline. Counts that span more hours than this are drawn by day.
	maxBars = 48
	// maxTrendBars bounds the one beside a finding in a list.
	maxTrendBars = 8
)

// lifeFacts says what has happened to a finding, and who decided what.
func lifeFacts(now time.Time, f report.Finding) (list []fact) {
	if at := moment(now, f.LastChange.At); at != "" {
		words := map[report.Status]string{report.New: "Recorded", report.Escalating: "Escalated", report.Regressed: "Regressed", report.Resolved: "Resolved"}
		if f.LastChange.Status != report.Resolved || f.Resolution == nil {
			list = append(list, fact{words[f.LastChange.Status], at})
		}
	}
	if d := f.Resolution; d != nil && f.LastChange.Status == report.Resolved {
		list = append(list, fact{"Resolved", decided(now, *d)})
	} else if d != nil {
		list = append(list, fact{"Earlier", "resolved " + decided(now, *d)})
	}
	if f.Mute != nil {
		list = append(list, fact{"Muted", muted(now, *f.Mute)})
	}
	return append(list, sparkline(f.Hours)...)
}

func decided(now time.Time, d report.Decision) string {
	text := ago(now, d.At)
	if !d.By.IsZero() {
		text += " by " + flat(d.By)
	}
	if !d.Host.IsZero() {
		text += " on " + flat(d.Host)
	}
	return joined(": ", text, flat(d.Reason))
}

func muted(now time.Time, m report.Mute) string {
	end := "until unmuted"
	if m.Until != nil {
		end = "until " + stamp(*m.Until)
	}
	return joined(", ", flat(m.Rule), end, "set "+decided(now, m.Decision))
}

// sparkline draws counts up to the last that there is. It draws nothing for a single hour, which has no shape.
func sparkline(hours []finding.Hour) []fact {
	if len(hours) < 2 {
		return nil
	}
	first, last := hours[0].Start.UTC(), hours[len(hours)-1].Start.UTC()
	step, unit, layout := time.Hour, "hour", "2006-01-02 15:04"
	if last.Sub(first) >= maxBars*time.Hour {
		step, unit, layout = 24*time.Hour, "day", time.DateOnly
	}
	last = last.Truncate(step)
	counts := make([]int64, min(max(last.Sub(first.Truncate(step))/step, 0)+1, maxBars))
	first = last.Add(-time.Duration(len(counts)-1) * step)
	for _, h := range hours {
		if i := h.Start.Sub(first) / step; !h.Start.Before(first) && int(i) < len(counts) {
			counts[i] += h.Count
		}
	}
	return []fact{
		{"By " + unit, bars(counts)},
		{"", fmt.Sprintf("%s to %s UTC, at most %s in one %s", first.Format(layout), last.Format(layout), counted(slices.Max(counts), "time"), unit)},
	}
}

// trend draws a finding's counts from the first to the last, in equal steps of whole hours.
func trend(hours []finding.Hour) string {
	if len(hours) < 2 {
		return ""
	}
	index := func(h finding.Hour) int64 { return max(int64(h.Start.Sub(hours[0].Start)/time.Hour), 0) }
	last := index(hours[len(hours)-1])
	step := last/maxTrendBars + 1
	counts := make([]int64, last/step+1)
	for _, h := range hours {
		counts[min(index(h), last)/step] += h.Count
	}
	return bars(counts)
}

func bars(counts []int64) string {
	peak, heights := slices.Max(counts), []rune("▁▂▃▄▅▆▇█")
	var line strings.Builder
	for _, n := range counts {
		if n <= 0 {
			line.WriteRune('·')
		} else {
			line.WriteRune(heights[(n*int64(len(heights))-1)/peak])
		}
	}
	return line.String()
}

// closedSections lists the muted and the resolved findings, if the report holds any.
func (o outliner) closedSections() []section {
	isMuted := func(f report.Finding) bool { return f.Status == report.Muted }
	return []section{
		o.section("Muted", nil, slices.DeleteFunc(slices.Clone(o.closed), func(f report.Finding) bool { return !isMuted(f) })),
		o.section("Resolved", nil, slices.DeleteFunc(slices.Clone(o.closed), isMuted)),
	}
}

// mutedNotes counts what mutes hide, or else lists the rules beside the findings themselves.
func (o outliner) mutedNotes() (notes []note) {
	if o.opt.Closed {
		for _, rule := range o.rep.MuteRules {
			notes = append(notes, note{label: "MUTE RULE", text: muted(o.now, rule)})
		}
	} else if o.rep.Muted > 0 {
		notes = []note{{label: "MUTED", text: counted(o.rep.Muted, "finding") + " left out.", command: o.own("report --closed", o.filterFlags())}}
	}
	return notes
}
