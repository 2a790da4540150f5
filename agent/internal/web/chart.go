package web

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// A chart is drawn chartHeight high, with slotWidth for each bar, and stretched by the style sheet. leastHeight keeps
// one occurrence visible beside thousands.
const chartHeight, slotWidth, leastHeight = 100, 10, 3

// window is the stretch of time that a chart covers.
type window struct {
	start time.Time
	step  time.Duration
	slots int
	unit  string
}

// windowOf returns the shortest window that holds the findings' hours, or else the longest. It ends now, unless it
// would then be empty.
func windowOf(findings []report.Finding, now time.Time) (w window) {
	first, last := now, time.Time{}
	for _, f := range findings {
		for _, hour := range f.Hours {
			if hour.Start.Before(first) {
				first = hour.Start
			}
			if hour.Start.After(last) {
				last = hour.Start
			}
		}
	}
	windows := []window{{step: time.Hour, slots: 24, unit: "hour"}, {step: 6 * time.Hour, slots: 28, unit: "6 hours"}, {step: 24 * time.Hour, slots: 30, unit: "day"}}
	if !last.IsZero() && (now.Sub(last) > 29*24*time.Hour || first.Equal(now) && last.After(now)) {
		now = last
	}
	for _, w = range windows {
		if w.start = now.UTC().Truncate(w.step).Add(-time.Duration(w.slots-1) * w.step); !first.Before(w.start) {
			break
		}
	}
	return w
}

type chart struct {
	Width, Height    int
	Bars             []bar
	From, Middle, To time.Time
	Unit             string
	// Total counts the occurrences that are drawn, Peak those of the highest bar, and Outside the others.
	Total, Peak, Outside int64
}

type bar struct {
	X, Y, Height int
	Severity     string
	Start        time.Time
	Count        int64
}

// chart stacks the findings' counts by severity, the worst at the bottom.
func (w window) chart(findings ...report.Finding) chart {
	at := func(slot int) time.Time { return w.start.Add(time.Duration(slot) * w.step) }
	c := chart{Width: w.slots * slotWidth, Height: chartHeight, From: at(0), Middle: at(w.slots / 2), To: at(w.slots), Unit: w.unit}
	counts := make([][finding.Critical + 1]int64, w.slots)
	for _, f := range findings {
		c.Outside += f.Count
		for _, hour := range f.Hours {
			if slot := int(hour.Start.Sub(w.start) / w.step); !hour.Start.Before(w.start) && slot < w.slots {
				counts[slot][f.Severity] += hour.Count
				c.Total += hour.Count
			}
		}
	}
	c.Outside -= c.Total
	for _, n := range counts {
		c.Peak = max(c.Peak, n[finding.Info]+n[finding.Warning]+n[finding.Critical])
	}
	for slot := range counts {
		top := chartHeight
		for severity, n := range slices.Backward(counts[slot][:]) {
			if n > 0 {
				height := max(int(n*(chartHeight-2*leastHeight)/c.Peak), leastHeight)
				top -= height
				c.Bars = append(c.Bars, bar{slot*slotWidth + 1, top, height, finding.Severity(severity).String(), at(slot), n})
			}
		}
	}
	return c
}
