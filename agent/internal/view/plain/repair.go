package plain

import (
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// RepairPlan says what a repair is about to do.
func RepairPlan(plan *diagnostics.Repair) string {
	var text strings.Builder
	list := func(heading string, items []redact.Text) {
		if len(items) > 0 {
			fmt.Fprintf(&text, "%s\n  - %s\n", heading, redact.Join(items, "\n  - "))
		}
	}
	list(fmt.Sprintf("A copy of %s session %s will:", plan.Session.Agent, plan.Session.ID), plan.Changes)
	list("It will lack:", plan.Losses)
	fmt.Fprintf(&text, "It goes to %s", plan.Path.OneLine())
	if plan.SideFiles > 0 {
		fmt.Fprintf(&text, ", with the session's other files (%d)", plan.SideFiles)
	}
	text.WriteString(". The original stays as it is.")
	if plan.MayBeOpen {
		fmt.Fprintf(&text, "\nNothing shows whether %s still has the session open. If it has, exit it first.", plan.Session.Agent)
	}
	return text.String()
}

// Repaired says how to resume a copy. The command is alone on the last line.
func Repaired(plan *diagnostics.Repair) string {
	if plan.Done {
		return fmt.Sprintf("Session %s has been repaired already. Resume its copy with:\n\n%s", plan.Session.ID, plan.Command)
	}
	return fmt.Sprintf("The copy is written. Resume it with:\n\n%s", plan.Command)
}

// ChatPlan says what saving a chat is about to do.
func ChatPlan(chat *diagnostics.Chat) string {
	return fmt.Sprintf("The transcript of session %s lacks turns that PolyPilot's database still holds.\n"+
		"The session's %d messages there will be saved as Markdown, with secrets masked. The database stays as it is.", chat.SessionID, chat.Messages)
}

// ChatSaved says where a chat is, and what to do next.
func ChatSaved(chat *diagnostics.Chat, path redact.Text) string {
	return fmt.Sprintf("Later turns would be lost too, so close the session in PolyPilot, and give a new one this file of %d messages:\n\n%s",
		chat.Messages, path.OneLine())
}
