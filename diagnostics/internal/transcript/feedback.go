package transcript

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// refusalWithWords matches what the agents put before a person's words in the result of a call that was refused.
var refusalWithWords = lazy.MustCompile(`^(?:The user (?:doesn't want to|rejected)|Plan rejected)[^\n]{0,300}?` +
	`(?:the user said|following feedback|User feedback|reason for the rejection):\s*`)

// Feedback returns what a person said when refusing a call, given that call's result. It is empty if they said nothing.
func Feedback(result string) string {
	lead := refusalWithWords.FindString(result[:min(len(result), 400)])
	words := strings.TrimSuffix(strings.TrimSpace(result[len(lead):]), "Revise the plan based on the feedback.")
	if lead == "" || strings.HasPrefix(words, "The user wants to clarify") { // a button of Claude Code's says that
		return ""
	}
	return strings.TrimSpace(words)
}
