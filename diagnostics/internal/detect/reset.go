package detect

// When a limit ends, from the words in which a provider's error says so.

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// shortestLimit tells a usage limit from a rate limit, which is over before anyone could be told.
const shortestLimit = 5 * time.Minute

var (
	delayPart = lazy.MustCompile(`(?i)(\d+(?:\.\d+)?) ?(ms|[dhms])(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?([a-z]?)`)
	clockPart = lazy.MustCompile(`(?i)\b(\d\d?)(?::(\d\d)(?::\d\d)?)?[\s\x{202f}]?([ap])m\b|(?:\b|T)(\d\d?):(\d\d)`)
	isoDate   = lazy.MustCompile(`\d{4}-\d\d-\d\d`)
	monthDay  = lazy.MustCompile(`\b([A-Z][a-z]{2})[a-z]* (\d\d?)(?:st|nd|rd|th)?\b(?:,? (\d{4}))?`)
	zonePart  = lazy.MustCompile(`\(([A-Z][A-Za-z_]+(?:/[\w+-]+)*)\)|\b(UTC)\b|\dZ\b`)

	delayUnits = map[string]time.Duration{"d": day, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}
)

// resetTime reads what [resetOf] found in an error that came at a given time. A time that names no zone is in local.
// It returns zero for words that it cannot read, and for a rate limit's short delay.
func resetTime(words string, at time.Time, local *time.Location) time.Time {
	hour, minute, timed := clockIn(words)
	zone := local
	if named := zonePart.FindStringSubmatch(words); named != nil {
		var err error
		if zone, err = time.LoadLocation(named[1]); err != nil { // the empty name is UTC's
			return time.Time{}
		}
	}
	at = at.In(zone)
	on := func(date time.Time) time.Time {
		return time.Date(date.Year(), date.Month(), date.Day(), hour, minute, 0, 0, zone).UTC()
	}
	if date, ok := dateIn(words, at); ok {
		return on(date)
	}
	if !timed {
		if delay := delayIn(words); delay >= shortestLimit {
			return at.Add(delay).UTC()
		}
		return time.Time{}
	}
	weekday := slices.IndexFunc([]string{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}, func(name string) bool { return strings.Contains(words, " "+name) })
	date := at
	for !on(date).After(at.Add(-time.Minute)) || weekday >= 0 && int(date.Weekday()) != weekday {
		date = date.AddDate(0, 0, 1)
	}
	return on(date)
}

func clockIn(words string) (hour, minute int, ok bool) {
	found := clockPart.FindStringSubmatch(words)
	if found == nil {
		return 0, 0, false
	}
	hour, _ = strconv.Atoi(found[1] + found[4]) // two digits at most
	minute, _ = strconv.Atoi(found[2] + found[5])
	if found[3] != "" {
		hour %= 12
	}
	if strings.EqualFold(found[3], "p") {
		hour += 12
	}
	return hour, minute, true
}

// dateIn takes a day with no year to be the nearest such.
func dateIn(words string, at time.Time) (date time.Time, ok bool) {
	if date, err := time.Parse(time.DateOnly, isoDate.FindString(words)); err == nil {
		return date, true
	}
	found := monthDay.FindStringSubmatch(words)
	if found == nil {
		return date, false
	}
	date, err := time.Parse("Jan 2", found[1]+" "+found[2])
	year, unstated := strconv.Atoi(found[3])
	if unstated != nil {
		year = at.Year()
		if date.Month()+6 < at.Month() {
			year++
		}
	}
	return date.AddDate(year, 0, 0), err == nil
}

func delayIn(words string) (delay time.Duration) {
	const most = 1e5 // of any unit, which cannot overflow
	for _, part := range delayPart.FindAllStringSubmatch(words, len(delayUnits)) {
		if count, _ := strconv.ParseFloat(part[1], 64); count < most && part[3] == "" {
			delay += time.Duration(count * float64(delayUnits[strings.ToLower(part[2])]))
		}
	}
	return delay
}
