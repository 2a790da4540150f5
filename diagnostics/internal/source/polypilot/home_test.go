package polypilot

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
)

func unread(string) (Transcript, bool) { return Transcript{}, false }

// story is one session's turns, and how many of them each source holds.
type story struct {
	log, database, transcript int
	// zone is the database's offset, until the turn numbered upgrade if that is set.
	zone    time.Duration
	upgrade int
	hourly  bool
	// more is added to the log.
	more string
}

func (s story) sent(n int) time.Time {
	if s.hourly {
		return start.Add(time.Duration(n)*time.Hour + time.Minute)
	}
	return start.Add(time.Duration(60+n*400+n*n*7) * time.Second)
}

func (s story) tell(t *testing.T) (Home, Transcript) {
	t.Helper()
	const reply = 8 * time.Second
	home := Home{Roster: rosterOf(t, "api"), LogSource: "log", RosterSource: "roster", HistorySource: "db"}
	if s.log > 0 {
		var script []string
		for n := range s.log {
			after := s.sent(n).Sub(start)
			script = append(script, fmt.Sprint(after, " ", send), fmt.Sprint(after+reply, " ", complete))
		}
		home.Log, _ = feed(t, home.Roster, lines(append(script, s.more)...), true)
	}
	var rows []row
	for n := range s.database {
		at := s.sent(n)
		if s.upgrade == 0 || n < s.upgrade {
			at = at.Add(s.zone)
		}
		rows = append(rows, row{"User", at}, row{"Assistant", at.Add(reply)})
	}
	home.History = historyOf(t, rows)
	transcript := Transcript{Source: "events"}
	for n := range s.transcript {
		transcript.LastPrompt, transcript.LastReply = s.sent(n).Add(12*time.Millisecond), s.sent(n).Add(reply)
		transcript.Prompts = bounded.Append(transcript.Prompts, transcript.LastPrompt, 16)
		transcript.LastEvent = now // A shutdown, which is no progress.
	}
	return home, transcript
}

func judge(home Home, at time.Time, transcript Transcript) []finding.Condition {
	return home.Judge(redactor, at, func(string) (Transcript, bool) { return transcript, true })
}

func TestSourcesThatDisagree(t *testing.T) {
	const nepal = 5*time.Hour + 45*time.Minute
	for name, c := range map[string]struct {
		story
		want string
	}{
		"all agree":               {story{log: 5, database: 5, transcript: 5}, ""},
		"dead stream":             {story{log: 5, database: 5, transcript: 3}, "transcript.dead-stream 2 [log roster events]"},
		"no transcript at all":    {story{log: 2, database: 2}, "transcript.dead-stream 2 [log roster events]"},
		"dead stream, no log":     {story{database: 5, transcript: 3, zone: -8 * time.Hour}, "transcript.dead-stream 2 [db roster events]"},
		"failed send":             {story{log: 3, database: 3, transcript: 3, more: lines("5h "+send, "5h1s [ERROR] 'api' SendAsync failed (error=no)")}, ""},
		"empty reply":             {story{log: 3, database: 3, transcript: 3, more: lines("5h "+send, "5h1s "+strings.Replace(complete, "24", "0", 1))}, ""},
		"replaced, not yet saved": {story{log: 3, database: 3, transcript: 3, more: lines("5h "+send, "5h [RECONNECT] 'api' replacing state (new session="+idOf(9)+")", "5h9s "+complete)}, ""},

		"history stopped":          {story{log: 9, database: 4, transcript: 9}, "host.history-gap 5 [db roster log events]"},
		"history stopped long ago": {story{log: 30, database: 8, transcript: 30}, "host.history-gap 16 [db roster log events]"},
		"local history stopped":    {story{log: 9, database: 4, transcript: 9, zone: nepal}, "host.history-gap 5 [db roster log events]"},
		"hourly history stopped":   {story{log: 9, database: 4, transcript: 9, hourly: true}, "host.history-gap 5 [db roster log events]"},
		"history never began":      {story{log: 3, transcript: 3}, "host.history-gap 3 [db roster log events]"},
		"stopped, no log":          {story{database: 4, transcript: 9}, "host.history-gap 5 [db roster log events]"},
		"one dropped turn":         {story{log: 5, database: 4, transcript: 5}, ""},
		"continued in the CLI":     {story{log: 4, database: 4, transcript: 9}, ""},
		"hourly, in local time":    {story{log: 9, database: 9, transcript: 9, hourly: true, zone: -5 * time.Hour}, ""},
		"upgraded in the east":     {story{log: 9, database: 9, transcript: 9, zone: nepal, upgrade: 6}, ""},
		"upgraded in the west":     {story{log: 9, database: 9, transcript: 9, zone: -5 * time.Hour, upgrade: 6}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			home, transcript := c.tell(t)
			conditions := judge(home, now, transcript)
			var got []string
			for _, condition := range conditions {
				got = append(got, fmt.Sprint(condition.Kind, " ", condition.Count, " ", condition.Basis))
				assert.Equal(t, []string{idOf(0)}, condition.Sessions)
				assert.NotZero(t, condition.Evidence[0].Text)
			}
			assert.Equal(t, c.want, strings.Join(got, ", "))
			assert.Equal(t, conditions, judge(home, now.Add(time.Hour), transcript), "nothing has changed")
			assert.Empty(t, home.Judge(redactor, now, unread))
		})
	}
}

func TestNoZoneIsAFault(t *testing.T) {
	for _, turns := range []int{1, 2, 20} {
		home, transcript := story{database: turns, transcript: turns}.tell(t)
		utc := *home.History.Chats[idOf(0)]
		for zone := -12 * time.Hour; zone <= maxZone; zone += zoneStep {
			local := chat{LastRow: utc.LastRow.Add(zone), Turns: slices.Clone(utc.Turns)}
			for i, u := range local.Turns {
				local.Turns[i] = turn{u.Sent.Add(zone), u.Answered.Add(zone)}
			}
			home.History.Chats[idOf(0)] = &local
			assert.Empty(t, judge(home, now, transcript), "%d turns at %v", turns, zone)
		}
	}
}

func TestDeadStreamNeedsToBeSure(t *testing.T) {
	s := story{log: 4, database: 3, transcript: 3}
	home, transcript := s.tell(t)
	require.Len(t, judge(home, now, transcript), 1)
	assert.Empty(t, judge(home, s.sent(3).Add(10*time.Second), transcript), "the transcript may not be flushed")

	home.History, home.Roster = nil, rosterOf(t, "api", "api")
	assert.Empty(t, judge(home, now, transcript), "the turn may be its namesake's")

	home.Roster = rosterOf(t, "api")
	home.Roster.Entries[0].Created = now
	assert.Empty(t, judge(home, now, Transcript{}), "the turns were an earlier session's")
}

func TestPhantoms(t *testing.T) {
	home := Home{Roster: rosterOf(t, "api", "api (previous)", "api (previous) (previous 2)", "web (resumed)",
		"api (2)", "costs (previous year)", "undo (previous) step"), RosterSource: "roster"}
	conditions := home.Judge(redactor, now, unread)
	require.Len(t, conditions, 1)
	assert.Equal(t, finding.HostPhantomSession, conditions[0].Kind)
	assert.Equal(t, []string{idOf(1), idOf(2), idOf(3)}, conditions[0].Sessions)
	assert.Equal(t, start, conditions[0].FirstSeen)
	assert.EqualValues(t, 9, conditions[0].Evidence[0].Line)
}

func TestServerGoesDownWithItsListener(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	_, port, err := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, err)
	path := write(t, "server.pid", fmt.Sprintf("%d\r\n%s", os.Getpid(), port))
	env, server := newEnv(), &Server{}
	cycle := func(connect bool) []finding.Condition {
		env.Now = env.Now.Add(time.Minute)
		next, err := ReadServer(t.Context(), env, path, *server, connect)
		require.NoError(t, err)
		server = restored(t, next)
		return Home{Server: server, ServerSource: "pid"}.Judge(redactor, env.Now, unread)
	}
	assert.Empty(t, cycle(true), "the port is open, though the pid is not Copilot's")

	require.NoError(t, listener.Close())
	assert.Empty(t, cycle(false))
	down := cycle(true)
	require.Len(t, down, 1)
	assert.Equal(t, finding.ProbeDown, down[0].Kind)
	assert.Contains(t, down[0].Title.String(), port)
	assert.Equal(t, down, cycle(true))

	listener, err = net.Listen("tcp", listener.Addr().String())
	require.NoError(t, err)
	assert.Empty(t, cycle(true))
	require.NoError(t, listener.Close())
	require.NoError(t, os.Remove(path))
	assert.Empty(t, cycle(true))
}
