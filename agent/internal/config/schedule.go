package config

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const (
	minInterval = time.Minute
	maxInterval = 24 * time.Hour
	// calendarYears is how far a cron expression is followed in search of a day on which it does not fire. Within it,
	// every day of the month falls on every weekday.
	calendarYears = 8

	scheduleExamples = `try "@every 10m", "@hourly" or five cron fields such as "*/15 * * * *"`
)

// ParseSchedule parses a cron expression or "@every DURATION", and refuses one whose runs can be less than a minute or
// more than 24 hours apart. A day that daylight saving stretches to 25 hours does not count.
func ParseSchedule(expr string) (schedule cron.Schedule, err error) {
	defer func() {
		if recover() != nil { // robfig/cron panics on a time zone with nothing after it
			schedule, err = nil, invalid("%q is not a schedule; %s", expr, scheduleExamples)
		}
	}()
	schedule, err = cron.ParseStandard(strings.Join(strings.Fields(expr), " "))
	if err != nil {
		if word, _, _ := strings.Cut(expr, " "); strings.HasPrefix(word, "@") {
			if near := nearest(word, []string{"@every", "@hourly", "@daily", "@midnight"}); near != word {
				return nil, invalid("%q is not a schedule; did you mean %q?", expr, near)
			}
		}
		return nil, invalid("%q is not a schedule (%w); %s", expr, err, scheduleExamples)
	}
	if problem := spacing(schedule); problem != "" {
		return nil, invalid("%q %s; cycles must be from 1 minute to 24 hours apart", expr, problem)
	}
	return schedule, nil
}

// spacing says what is wrong with the gaps between runs, or returns "".
func spacing(schedule cron.Schedule) string {
	switch s := schedule.(type) {
	case cron.ConstantDelaySchedule:
		if s.Delay < minInterval {
			return "is too often"
		}
		if s.Delay > maxInterval {
			return "is too seldom"
		}
	case *cron.SpecSchedule:
		// Five fields cannot fire twice in a minute, and keep within 24 hours exactly if they fire on every day.
		steady := *s
		steady.Location = time.UTC
		start := time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)
		if steady.Next(start).IsZero() {
			return "never fires"
		}
		for day, end := start, start.AddDate(calendarYears, 0, 0); day.Before(end); day = day.Add(maxInterval) {
			if next := steady.Next(day.Add(-time.Second)); next.IsZero() || next.Sub(day) >= maxInterval {
				return "skips whole days"
			}
		}
	}
	return ""
}
