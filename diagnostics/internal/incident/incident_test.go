package incident

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const minute, hour, day = 60, 3600, 86400

// found returns a finding that occurred so many seconds after nine. Place is a log's name, or else a session's id.
func found(id string, kind finding.Kind, place string, seconds ...int) finding.Finding {
	r, _ := redact.New(redact.Options{})
	var f finding.Finding
	for _, second := range seconds {
		at := time.Date(2026, 12, 21, 9, 0, second, 0, time.UTC)
		one := finding.Finding{ID: id, Kind: kind, Severity: finding.Warning, Count: 1, FirstSeen: at, LastSeen: at}
		if one.Evidence = []finding.Evidence{{Path: r.Text(place), Line: 7, Time: at, Text: r.Text(id)}}; place[0] == 's' {
			one.Sessions = []string{place}
		}
		f.Merge(one)
	}
	return f
}

// shared adds a session to a finding.
func shared(f finding.Finding, session string) finding.Finding {
	f.Sessions = append(f.Sessions, session)
	return f
}

// at moves a finding's own line.
func at(line int64, f finding.Finding) finding.Finding {
	f.Evidence[0].Line, f.Evidence[0].Offset = line, 100*line
	return f
}

func TestLink(t *testing.T) {
	type findings = []finding.Finding
	for name, c := range map[string]struct {
		findings findings
		want     [][]string
	}{
		"a server died, sessions reconnected, replies were lost": {findings{
			found("lost", finding.TranscriptDeadStream, "s1", 4*minute), found("storm", finding.HostReconnectStorm, "s1", 0),
			found("down", finding.ProbeDown, "pid", 8*minute),
		}, [][]string{{"down", "storm", "lost"}}},
		"a full disk, a crash, and the proxy's errors": {findings{
			found("502", finding.LogError, "proxy", 50, 70), found("crash", finding.Crash, "app", 40), found("disk", finding.LogError, "db", 25),
			found("down", finding.ProbeDown, "port", 9*minute),
		}, [][]string{{"disk", "crash", "502", "down"}}},
		"every night": {findings{
			found("crash", finding.Crash, "app", 0, day, 2*day), found("502", finding.LogError, "proxy", 2*day+5),
		}, [][]string{{"crash", "502"}}},
		"one session": {findings{
			found("wedged", finding.SessionWedged, "s1", 5*minute), found("lost", finding.SessionToolLost, "s1", 0), found("loop", finding.SessionLoop, "s2", 0),
		}, [][]string{{"lost", "wedged"}}},
		"sessions that share one fault": {findings{
			shared(found("lost", finding.SessionToolLost, "s1", 0), "s2"), found("a", finding.SessionWedged, "s1", 9), found("b", finding.SessionLoop, "s2", 20),
		}, [][]string{{"lost", "a"}}},
		"sessions that their host let down": {findings{
			shared(found("storm", finding.HostReconnectStorm, "s1", 0), "s2"), found("a", finding.SessionStalled, "s1", 9), found("b", finding.SessionDied, "s2", 20),
		}, [][]string{{"storm", "a", "b"}}},
		"no chain of errors": {findings{
			found("a", finding.LogError, "db", 0), found("b", finding.LogError, "app", 25), found("c", finding.LogError, "web", 50),
		}, [][]string{{"a", "b"}}},
		"one message on two lines":      {findings{at(8, found("a", finding.LogError, "app", 0)), found("b", finding.LogError, "app", 0)}, [][]string{{"b", "a"}}},
		"the same with no line numbers": {findings{at(0, found("a", finding.LogError, "app", 0)), at(0, found("b", finding.LogError, "app", 1))}, [][]string{{"a", "b"}}},
		"an outage in one log": {findings{
			found("a", finding.LogError, "app", 0, 2, 4, 6, 8, 10, 12, 14, 16, 18), at(90, found("b", finding.LogError, "app", 25)),
		}, [][]string{{"a", "b"}}},
		"a crash loop and its 502s": {findings{
			found("crash", finding.Crash, "app", 0, 10*minute, 20*minute), found("502", finding.LogError, "proxy", 5, 10*minute+9, 20*minute+50),
		}, [][]string{{"crash", "502"}}},
		"a crash, and errors ever since": {findings{
			found("crash", finding.Crash, "app", 0), found("502", finding.LogError, "proxy", 20, 9*minute, 30*minute),
		}, [][]string{{"crash", "502"}}},

		"sessions that began together": {findings{found("a", finding.SessionDied, "s1", 0), found("b", finding.SessionDied, "s2", 9)}, nil},
		"sessions beside a crash and an outage": {findings{
			found("crash", finding.Crash, "app", 0), found("a", finding.SessionLoop, "s1", 5), found("b", finding.SessionStalled, "s2", 9),
			found("c", finding.SessionLoop, "s3", 20*minute), found("down", finding.ProbeDown, "port", 21*minute),
		}, nil},
		"errors far apart in a busy log":       {findings{found("a", finding.LogError, "app", 0), at(40, found("b", finding.LogError, "app", 1))}, nil},
		"errors in a quiet log":                {findings{found("a", finding.LogError, "app", 0), at(8, found("b", finding.LogError, "app", 20))}, nil},
		"an error long before its log's crash": {findings{found("a", finding.LogError, "app", 0), found("b", finding.Crash, "app", 80)}, nil},
		"a crash among occasional timeouts": {findings{
			found("a", finding.LogError, "app", 0, 7*minute, 19*minute, 33*minute), found("b", finding.Crash, "app", 28, 12*minute, 30*minute),
		}, nil},
		"two programs that each crash now and then": {findings{
			found("a", finding.Crash, "app", 0, 7*minute, 19*minute), found("b", finding.Crash, "web", 9, 12*minute, 19*minute+20),
		}, nil},
		"a timeout that mostly brings no crash": {findings{
			found("a", finding.LogError, "app", 0, 7*minute, 19*minute, 30*minute), found("b", finding.Crash, "app", 1, 30*minute+1),
		}, nil},
		"one session, hours apart":     {findings{found("a", finding.SessionLoop, "s1", 0), found("b", finding.SessionDied, "s1", 2*hour)}, nil},
		"a session and a stray error":  {findings{found("a", finding.SessionLoop, "s1", 0), found("b", finding.LogError, "app", 1)}, nil},
		"two bugs in one program":      {findings{found("a", finding.Crash, "app", 0), found("b", finding.Crash, "app", 5)}, nil},
		"two host errors in a session": {findings{found("a", finding.HostError, "s1", 0), found("b", finding.HostError, "s1", 15*minute)}, nil},
		"a secret":                     {findings{found("a", finding.TranscriptSecret, "s1", 0), found("b", finding.SessionDied, "s1", 5)}, nil},
		"errors that were always there": {findings{
			found("a", finding.LogError, "app", 0, hour, 2*hour), found("b", finding.LogError, "app", 5, hour+5, 2*hour+5), found("c", finding.Crash, "app", 2*hour),
		}, nil},
		"an error that keeps coming back": {findings{
			found("a", finding.LogError, "web", 0, 3*hour, 7*hour, 12*hour), found("c", finding.Crash, "app", 12*hour+9),
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				var got [][]string
				for _, incident := range Link(c.findings) {
					got = append(got, incident.Findings)
					assert.Len(t, incident.Timeline, len(incident.Findings))
					assert.True(t, slices.IsSortedFunc(incident.Timeline, func(a, b finding.Moment) int { return a.Time.Compare(b.Time) }))
				}
				assert.Equal(t, c.want, got)
				slices.Reverse(c.findings)
			}
		})
	}
}

func TestAnIncidentIsBounded(t *testing.T) {
	var findings []finding.Finding
	for i := range 1000 {
		findings = append(findings, found(strconv.Itoa(i), finding.LogError, "app", 0))
	}
	incidents := Link(findings)
	require.NotEmpty(t, incidents)
	for _, incident := range incidents {
		assert.LessOrEqual(t, len(incident.Findings), maxFindings)
	}
}
