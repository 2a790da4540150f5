package session

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestClosingQuestion(t *testing.T) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	for reply, want := range map[string]string{
		"The tests pass. Shall I push?":                          "Shall I push?",
		"Two ways remain.\r\n\r\n**Which one?**\r\n":             "Which one?",
		"Is 8080 free? Or use another port, e.g. 9000?":          "Is 8080 free? Or use another port, e.g. 9000?",
		"Which do you prefer?\n\n1. Rename it\n2. Delete it":     "Which do you prefer?",
		"Want me to drop `a.b? c`? That would take a minute.":    "Want me to drop `a.b? c`?",
		"Done. Would you like me to:\n1. Fix it\n2. Or file it?": "Would you like me to: 1. Fix it 2. Or file it?",
		"Should I commit this? Anything else?":                   "Should I commit this?",
		"Fertig. Soll ich die Tests starten?":                    "Soll ich die Tests starten?",
		"已完成。要提交吗？":                                              "要提交吗？",
		"Shall I use password=hunter2hunter2 for the database?":  "Shall I use password=[redacted:secret] for the database?",

		"Done. Is there anything else you need?":                       "",
		"Done. What would you like to work on next?":                   "",
		"Hello! How can I help you today?":                             "",
		"Why did it fail? The port was taken.":                         "",
		"It now asks \"Do you want to go on?\"":                        "",
		"It prints:\n```\nDo you want to go on?\n```":                  "",
		"You wrote:\n> Can you fix it?":                                "",
		"## Should we cache?\n\nNo.":                                   "",
		"The script ends with `exit $?`":                               "",
		"Do you recall? " + "\n" + strings.Repeat("It is done. ", 100): "",
	} {
		assert.Equal(t, want, closingQuestion(r, reply).String(), reply)
	}
	assert.Len(t, closingQuestion(r, "Shall I "+strings.Repeat("go ", 500)+"on?").String(), questionBytes)
}
