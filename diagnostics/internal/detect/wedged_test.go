package detect

import (
	"testing"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func refused(times, status int, text string) script {
	return repeat(times, func(id string) script { return script{prompt, failure(status, text+" (request id req_a"+id+"b)")} })
}

func TestWedged(t *testing.T) {
	tooLarge := `API Error: 400 {"type":"error","error":{"message":"messages.3: image exceeds 5 MB"}}`
	check(t, finding.SessionWedged, map[string]scene{
		"a 400 on two prompts":             {script: refused(2, 400, "bad history"), want: 1, title: "2 prompts: 400 bad history"},
		"the status is in words":           {script: refused(3, 0, tooLarge), want: 1, title: "400 messages.3: image exceeds 5 MB"},
		"no status at all":                 {script: refused(2, 0, "Prompt is too long"), want: 1},
		"only its code blames the request": {script: refused(2, 0, `{"error":{"message":"Item is missing","type":"invalid_request_error"}}`), want: 1},
		"a full context":                   {script: refused(2, 0, "Ran out of room in the context window"), want: 1},
		"a context limit":                  {script: refused(2, 0, "Context limit reached"), want: 1},
		"ids with no digit":                {script: script{refused(1, 400, "no output for call_abC"), refused(1, 400, "no output for call_xyZ")}, want: 1},
		"an outage between and since":      {script: repeat(2, func(string) script { return script{refused(1, 400, "bad"), refused(1, 503, "down")} }), want: 1, title: "400 bad"},

		"a usage limit":          {script: refused(3, 0, "5-hour limit reached")},
		"one error":              {script: refused(1, 400, "bad history")},
		"two errors, one prompt": {script: script{prompt, failure(400, "bad"), failure(400, "bad")}},
		"a reply between":        {script: script{refused(1, 400, "bad"), prompt, answered, refused(1, 400, "bad")}},
		"a reply since":          {script: script{refused(3, 400, "bad"), prompt, answered}},
		"different errors":       {script: script{refused(1, 400, "bad image"), refused(1, 400, "bad name")}},
		"overload":               {script: refused(3, 529, "Overloaded")},
		"a quota, sent as a 400": {script: refused(3, 400, "Your credit balance is too low")},
		"a timeout":              {script: refused(3, 0, "deadline exceeded")},
	})
}
