package config

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const digestChoices = `try "off", "nightly", "weekly" or five cron fields such as "0 8 * * MON-FRI"`

// digestNames are at five o'clock, an hour that no daylight-saving change skips or repeats.
var digestNames = map[string]string{"nightly": "0 5 * * *", "weekly": "0 5 * * MON"}

// Digest is about the summary of what has changed.
type Digest struct {
	// Schedule is "off", "nightly", "weekly" or a cron expression.
	Schedule string `toml:"schedule" default:"off"`
}

// Parse returns the schedule, or nil if it is off. Unless it names a zone, it keeps that of the time that it is given.
func (d Digest) Parse() (schedule cron.Schedule, err error) {
	expr := strings.Join(strings.Fields(d.Schedule), " ")
	if expr == "off" || expr == "" {
		return nil, nil //nolint:nilnil // off is no error
	}
	if named, ok := digestNames[expr]; ok {
		expr = named
	}
	defer func() {
		if recover() != nil { // robfig/cron panics on a time zone with nothing after it
			schedule, err = nil, invalid("%q is not a schedule; %s", d.Schedule, digestChoices)
		}
	}()
	if schedule, err = cron.ParseStandard(expr); err != nil {
		return nil, invalid("%q is not a schedule (%w); %s", d.Schedule, err, digestChoices)
	}
	if every, ok := schedule.(cron.ConstantDelaySchedule); ok && every.Delay < minInterval {
		return nil, invalid("%q is too often; digests must be at least 1 minute apart", d.Schedule)
	}
	if schedule.Next(time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, invalid("%q never fires; %s", d.Schedule, digestChoices)
	}
	return schedule, nil
}
