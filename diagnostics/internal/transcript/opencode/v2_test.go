package opencode

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const v2Schema = `
	ALTER TABLE session RENAME TO session_v2; DROP TABLE message; DROP TABLE part;
	CREATE TABLE session_message (id text PRIMARY KEY, session_id, type, seq, time_created, time_updated, data)`

// appendV2 adds a message of version 2, and returns a function that sets one of its fields. NOW is the time.
func (a *agent) appendV2(kind, data string) (set func(path, value string)) {
	a.now++
	id := a.now
	a.exec("INSERT INTO session_message VALUES (?1, 's', ?2, ?1, ?1, ?1, ?3)", id, kind, data)
	a.wrote()
	return func(path, value string) {
		a.now++
		a.exec("UPDATE session_message SET time_updated = ?, data = json_set(data, ?, json(?)) WHERE seq = ?",
			a.now, "$."+path, strings.ReplaceAll(value, "NOW", fmt.Sprint(a.now)), id)
		a.wrote()
	}
}

func TestAnyTimingEqualsOnePassInVersion2(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := newAgent(t)
		defer a.db.Close()
		a.exec(v2Schema)
		var stamp string
		cycle := func() {
			if now := a.stamp(); now != stamp {
				stamp = now
				a.read()
			}
		}
		a.wrote = func() {
			if rapid.IntRange(0, 2).Draw(t, "read") == 0 {
				cycle()
			}
		}
		a.appendV2("user", `{"text":"go"}`)
		for range rapid.IntRange(1, 3).Draw(t, "rounds") {
			set := a.appendV2("assistant", `{"content":[{"type":"text","text":""}]}`)
			set("content[0].text", `"hm"`)
			var calls []string
			for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
				call := fmt.Sprintf("content[%d]", i+1)
				set(call, `{"type":"tool","name":"shell","id":"cNOW","state":{"status":"streaming"}}`)
				set(call, `{"type":"tool","name":"shell","id":"cNOW","state":{"status":"running","input":{"command":"ls"}},"time":{"ran":NOW}}`)
				calls = append(calls, call)
			}
			if rapid.Bool().Draw(t, "killed") {
				a.appendV2("synthetic", `{"metadata":{"notice":"restart"}}`)
				continue
			}
			for _, call := range rapid.Permutation(calls).Draw(t, "order") {
				set(call+".time.completed", "NOW")
				set(call+".state.status", `"completed"`)
			}
			set("finish", `"stop"`)
			set("time.completed", "NOW")
		}
		a.appendV2("idle", `{"outcome":"succeeded"}`)
		cycle()
		require.Empty(t, a.read(), "nothing is new")
		inPieces := a.records
		a.cursor = nil
		require.Equal(t, events(t, a.read()), events(t, inPieces))
	})
}

func TestEventsOfVersion2(t *testing.T) {
	ended := func(name, state string) string {
		return fmt.Sprintf(`"type":"assistant","content":[{"type":"tool","id":"c","name":%q,"state":{%s}}]`, name, state)
	}
	for _, c := range []struct{ message, want string }{
		{`"type":"user","text":"go"`, "prompt"},
		{`"type":"shell","command":"ls"`, ""},
		{`"type":"synthetic","text":"<subagent sessionID=\"s\" state=\"error\">"`, "child-end"},
		{`"type":"compaction","status":"running"`, ""},
		{`"type":"compaction","status":"failed","reason":"auto","error":{}`, "usage compaction:failed:automatic"},
		{`"type":"idle","outcome":"failed","error":{"message":"no"}`, "failure"},
		{ended("shell", `"status":"completed","metadata":{"exit":2}`), "request reply start end:failed"},
		{ended("shell", `"status":"completed","metadata":{"timeout":true}`), "request reply start end:failed"},
		{ended("shell", `"status":"completed","metadata":{"status":"running"}`), "request reply start end"},
		{ended("subagent", `"status":"completed","metadata":{"status":"running","sessionID":"s"}`), "request reply start end child"},
		{ended("edit", `"status":"error","error":{"type":"aborted","message":"Declined"}`), "request reply start end:refused"},
	} {
		assert.Equal(t, c.want, story(exported(t, export(`{"id":"m",`+c.message+"}"))), c.message)
	}
}
