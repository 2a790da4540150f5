package detect

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func used(percent, minutes int, resetsIn time.Duration) event {
	return event{Type: transcript.Quota, Windows: []transcript.Window{{Minutes: minutes, Used: percent, Resets: start.Add(resetsIn)}}}
}

var limitHit = failure(0, "You've hit your limit · resets 3pm (Europe/Paris)")

func TestQuota(t *testing.T) {
	const hours, week = 300, 10080
	near := used(93, hours, 2*time.Hour)
	check(t, finding.SessionQuota, map[string]scene{
		"nearly used":   {script: script{prompt, near, answered}, want: 1, title: "93% of copilot's 5-hour usage limit is used; it resets 2026-12-21 11:00 UTC"},
		"a sub-agent's": {script: script{prompt, in("child", used(90, week, 3*day))}, after: 2 * day, want: 1, title: "weekly"},
		"two windows":   {script: script{near, used(95, week, 3*day)}, want: 2},
		"stopped":       {script: script{prompt, limitHit}, want: 1, title: "Stopped by copilot's usage limit, which resets 2026-12-21 14:00 UTC"},
		"tried again":   {script: script{prompt, limitHit, prompt}, want: 1},
		"stopped, by the clock of another zone": {
			script: script{prompt, used(97, hours, 2*time.Hour+4*time.Minute+9*time.Second), failure(0, "You've hit your usage limit. Try again at 2:04 PM.")},
			want:   1, title: "Stopped by copilot's usage limit, which resets 2026-12-21 11:04 UTC",
		},
		"stopped without a word": {script: script{prompt, used(100, hours, time.Hour), failure(0, transcript.UnrecordedError)}, want: 1, title: "Stopped"},

		"not yet":                {script: script{used(89, hours, time.Hour)}},
		"reset":                  {script: script{near, prompt, limitHit}, after: 5 * time.Hour},
		"a larger plan":          {script: script{near, used(20, hours, 2*time.Hour)}},
		"another model answered": {script: script{prompt, limitHit, prompt, answered}},
		"a rate limit":           {script: script{prompt, failure(429, "Rate limit reached. Please try again in 1s.")}},
		"an outage":              {script: script{prompt, failure(503, "Over capacity, try again in 10 minutes")}},
	})
	check(t, finding.SessionAPIFailure, map[string]scene{
		"no second alarm":         {script: script{prompt, limitHit}},
		"nor one after the reset": {script: script{prompt, limitHit}, after: 5 * time.Hour, want: 1, info: true, title: "has since reset"},
	})
	for _, after := range []time.Duration{0, 6 * time.Hour} {
		p := scene{script: script{prompt, limitHit}, after: after}.play(t)
		assert.Equal(t, start.Add(5*time.Hour), p.Limit(p.Root).Ends)
		p.Writer = transcript.Writer{}
		since, _ := p.QuietSince()
		assert.Equal(t, start.Add(5*time.Hour), since, "it must be awake at the reset")
	}
}

func TestAnAccountsWindowIsOneFinding(t *testing.T) {
	only := func(s script) finding.Finding {
		found := scene{script: s}.play(t).of(finding.SessionQuota)
		require.Len(t, found, 1)
		return found[0]
	}
	near, stopped := only(script{used(91, 300, 5*time.Hour-8*time.Second)}), only(script{prompt, limitHit})
	assert.Equal(t, near.ID, stopped.ID)
	assert.Empty(t, near.Sessions)
	assert.Equal(t, []string{"s1"}, stopped.Sessions)
	assert.NotEqual(t, near.ID, only(script{used(91, 300, 10*time.Hour)}).ID)
}

func TestResetTime(t *testing.T) {
	local := time.FixedZone("", 3*60*60) // where start, a Monday, is noon
	for text, want := range map[string]string{
		"resets 3pm (Europe/Paris)":                       "2026-12-21 14:00",
		"resets 9:30am (Europe/Paris)":                    "2026-12-22 08:30",
		"Your limit will reset at 12am (America/Chicago)": "2026-12-22 06:00",
		"resets 12pm":                              "2026-12-21 09:00",
		"resets Wed 1am":                           "2026-12-22 22:00",
		"resets Jan 2, 5pm (UTC)":                  "2027-01-02 17:00",
		"resets Dec 24 at 5pm (Asia/Kolkata)":      "2026-12-24 11:30",
		"try again at 6:04 AM.":                    "2026-12-22 03:04",
		"try again at Jan 3rd, 2027 6:04 PM.":      "2027-01-03 15:04",
		"try again in 2 days 3 hours 4 minutes.":   "2026-12-23 12:04",
		"Your quota will reset after 3h12m5s.":     "2026-12-21 12:12",
		"Please wait 3 hours for your limit":       "2026-12-21 12:00",
		"regain access on 2027-01-01 at 00:00 UTC": "2027-01-01 00:00",
		"Claude AI usage limit reached|1797850800": "2026-12-21 11:00",
		`{"resets_in_seconds":7200}`:               "2026-12-21 11:00",

		"retry in 35.2s":           "",
		`{"retryDelay": "35s"}`:    "",
		"try again in 900ms":       "",
		"try again in 6 months":    "",
		"resets 3pm (Mars/Crater)": "",
	} {
		got := ""
		if at := resetTime(resetOf(text, start), start, local); !at.IsZero() {
			got = at.Format("2006-01-02 15:04")
		}
		assert.Equal(t, want, got, text)
	}
}
