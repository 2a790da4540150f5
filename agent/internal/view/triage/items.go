package triage

import (
	"cmp"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// newsShare is the part of a list that is kept for news: one place in three.
const newsShare = 3

// Item is one thing to fix: a finding, or an incident with the finding that gives it its rank.
type Item struct {
	report.Finding
	Incident *Incident
}

// Findings returns the item's one finding, or those of its incident.
func (item Item) Findings() []report.Finding {
	if item.Incident != nil {
		return item.Incident.Findings
	}
	return []report.Finding{item.Finding}
}

// rankItems puts each incident where its highest finding stands among the faults, and sorts Incidents likewise.
func (t *Triage) rankItems(ranked []report.Finding) (items []Item) {
	faults, incidentOf := idSet(t.Faults), map[string]*Incident{}
	for _, in := range t.Incidents {
		for _, f := range in.Findings {
			incidentOf[f.ID] = &in
		}
	}
	t.Incidents = nil
	placed := map[*Incident]bool{}
	for _, f := range ranked {
		if in := incidentOf[f.ID]; in != nil && !placed[in] {
			placed[in] = true
			t.Incidents = append(t.Incidents, *in)
			items = append(items, Item{f, in})
		} else if faults[f.ID] {
			items = append(items, Item{Finding: f})
		}
	}
	return items
}

// WithRoomForNews returns the items in an order that suits a list which is cut after limit. Up to a third of its places
// go to what no number of worse things may hide: the item that occurred most in the last day, and the latest news.
// News is a finding that has begun, grown or returned, and has occurred, within the last day.
func (t *Triage) WithRoomForNews(items []Item, limit int) []Item {
	if len(items) <= limit {
		return items
	}
	sure := limit - limit/newsShare
	shown, kinds := map[int]bool{}, map[finding.Kind]int{}
	show := func(i int) {
		shown[i] = true
		kinds[items[i].Kind]++
	}
	for i := range sure {
		show(i)
	}
	show(t.busiest(items))
	newsAt := make([]time.Time, len(items))
	for i, item := range items {
		for _, f := range item.Findings() {
			if f.Status.IsNews() && t.Now.Sub(f.LastSeen) < Recent && f.LastChange.At.After(newsAt[i]) {
				newsAt[i] = f.LastChange.At
			}
		}
	}
	for len(shown) < limit {
		best := -1
		for i, at := range newsAt {
			// Of the news of one cycle, a kind that the list lacks says more than one more of the same.
			if !shown[i] && !at.IsZero() && (best < 0 || cmp.Or(at.Compare(newsAt[best]), kinds[items[best].Kind]-kinds[items[i].Kind]) > 0) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		show(best)
	}
	for i := 0; len(shown) < limit; i++ {
		shown[i] = true
	}
	var first, rest []Item
	for i, item := range items {
		if shown[i] {
			first = append(first, item)
		} else {
			rest = append(rest, item)
		}
	}
	return append(first, rest...)
}

// busiest returns the index of the first item with the finding that occurred most in the last day.
func (t *Triage) busiest(items []Item) (index int) {
	var most int64
	for i, item := range items {
		for _, f := range item.Findings() {
			if n := f.CountSince(t.Now.Add(-Recent)); n > most {
				index, most = i, n
			}
		}
	}
	return index
}

// Leading returns how many of Needs come before Items: all, unless that would put a lesser one above a critical item.
func (t *Triage) Leading() int {
	if len(t.Items) == 0 || t.Items[0].Severity < finding.Critical {
		return len(t.Needs)
	}
	n := 0
	for n < len(t.Needs) && t.Needs[n].severity() == finding.Critical {
		n++
	}
	return n
}

// Critical counts the critical items.
func Critical(items []Item) (n int) {
	for _, item := range items {
		if item.Severity == finding.Critical {
			n++
		}
	}
	return n
}
