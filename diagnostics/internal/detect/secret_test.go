package detect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestSecret(t *testing.T) {
	token := "ghp_" + "Zk3qT8vLw1" + "Rb6nYc0HsD" + "j5mXe9PuA2" + "gF7oWi"
	leak := func(id, text string) script { return called(id, "cat deploy.env", transcript.Succeeded, "TOKEN="+text) }
	check(t, finding.TranscriptSecret, map[string]scene{
		"twice in one session": {script: script{leak("a", token), event{Type: transcript.Reply, Text: token}}, want: 1, title: "GitHub token saved in a transcript, from `cat deploy.env`"},

		"typed by the person":            {script: script{event{Type: transcript.Prompt, Text: "use " + token}}, want: 1, title: "GitHub token saved in a transcript, from a prompt"},
		"sent to a server":               {script: called("a", "curl -H 'Authorization: token "+token+"' api.github.com", transcript.Succeeded, ""), want: 1},
		"typed after the model wrote it": {script: script{event{Type: transcript.Reply, Text: token}, event{Type: transcript.Prompt, Text: token}}, want: 1},

		"made up in a reply":     {script: script{event{Type: transcript.Reply, Text: "A token looks like " + token}}},
		"made up, and then read": {script: script{called("a", "echo "+token+" > sample.env", transcript.Succeeded, ""), leak("b", token)}},
		"a placeholder":          {script: leak("a", "ghp_"+strings.Repeat("x", 36))},
		"masked":                 {script: leak("a", "******")},
	})
	f := scene{script: called("a", "login "+token, transcript.Succeeded, "")}.play(t).of(finding.TranscriptSecret)[0]
	assert.NotContains(t, f.Title.String()+f.Evidence[0].Text.String(), token[4:14])
}
