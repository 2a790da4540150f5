package finding

import (
	"slices"
	"time"
)

// maxHours bounds the hours for which a finding keeps a count: two weeks of them, if none is empty. The newest stay.
const maxHours = 14 * 24

// Hour is a finding's count in one hour, by the source's own clock.
type Hour struct {
	Start time.Time `json:"start"`
	Count int64     `json:"count"`
}

// CountAt adds occurrences that bring no evidence of their own.
func (f *Finding) CountAt(at time.Time, count int64) {
	if last := len(f.Hours) - 1; last >= 0 && uint64(at.Unix()-f.Hours[last].Start.Unix()) < 3600 {
		f.Hours[last].Count += count // as for most lines of a log, with no division
	} else {
		f.Hours = addHour(f.hours(), Hour{at.UTC().Truncate(time.Hour), count})
	}
	if f.Count == 0 || at.Before(f.FirstSeen) {
		f.FirstSeen = at
	}
	if f.Count == 0 || at.After(f.LastSeen) {
		f.LastSeen = at
	}
	f.Count += count
}

// CountSince returns how often it has occurred from the start of the hour that holds t.
func (f *Finding) CountSince(t time.Time) (count int64) {
	for _, hour := range f.hours() {
		if hour.Start.Add(time.Hour).After(t) {
			count += hour.Count
		}
	}
	return count
}

// hours returns Hours. A finding that has none yet counts in the hour of its last occurrence.
func (f *Finding) hours() []Hour {
	if len(f.Hours) == 0 && f.Count > 0 {
		return []Hour{{f.LastSeen.UTC().Truncate(time.Hour), f.Count}}
	}
	return f.Hours
}

func addHour(hours []Hour, more Hour) []Hour {
	i := len(hours)
	for i > 0 && hours[i-1].Start.After(more.Start) {
		i--
	}
	if i > 0 && hours[i-1].Start.Equal(more.Start) {
		hours[i-1].Count += more.Count
		return hours
	}
	hours = slices.Insert(hours, i, more)
	return hours[max(len(hours)-maxHours, 0):]
}
