package forge

import (
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const unverifiedFlag = "--unverified"

// Revise stands in place of a state in a [Decision] that asks for a revision.
const Revise report.FixState = "revise"

// maxCommands is how many commands of one comment count.
const maxCommands = 50

// command is what a line of a comment asks for.
type command struct {
	state      report.FixState
	hash       string
	unverified bool
	reason     string
	// refusal is why it does not count, or empty.
	refusal string
}

var hashPrefix = lazy.MustCompile(`^[0-9a-fA-F]{12,64}$`)

// parseCommands returns a comment's commands, one for each line that starts with /snagwatch outside a code fence. Only
// those at its very start, with nothing but blank lines between them, can decide. A request for a revision goes on over
// the lines after it, up to the next command. A comment of snagwatch's own has none.
func parseCommands(body string) (commands []command) {
	if strings.HasPrefix(body, ownComment) {
		return nil
	}
	leading, inFence := true, false
	for line := range strings.Lines(body) {
		words := strings.Fields(line)
		isText := inFence || len(words) == 0 || words[0] != "/snagwatch" || !strings.HasPrefix(line, words[0])
		if last := len(commands) - 1; isText && last >= 0 && commands[last].state == Revise {
			commands[last].reason += "\n" + strings.TrimRight(line, "\r\n")
		}
		switch {
		case len(words) == 0:
		case strings.HasPrefix(words[0], "```") || strings.HasPrefix(words[0], "~~~"):
			leading, inFence = false, !inFence
		case isText:
			leading = false
		case !leading:
			commands = append(commands, command{refusal: "it follows other text. Start a new comment with it."})
		case len(commands) == maxCommands:
			return append(commands, command{refusal: fmt.Sprintf("a comment holds at most %d commands. Put the rest in a new one.", maxCommands)})
		default:
			commands = append(commands, parseCommand(words))
		}
	}
	return commands[:min(len(commands), maxCommands+1)]
}

func parseCommand(words []string) command {
	if len(words) >= 3 && hashPrefix.MatchString(words[2]) {
		hash, rest := strings.ToLower(words[2]), strings.Join(words[3:], " ")
		switch {
		case words[1] == "reject":
			return command{state: proposal.Rejected, hash: hash, reason: rest}
		case words[1] == "withdraw":
			return command{state: proposal.Withdrawing, hash: hash, reason: rest}
		case words[1] == "revise":
			return command{state: Revise, hash: hash, reason: rest}
		case words[1] == "approve" && (rest == "" || rest == unverifiedFlag):
			return command{state: proposal.Approved, hash: hash, unverified: rest != ""}
		}
	}
	return command{refusal: "the line must be `/snagwatch approve HASH`, `/snagwatch reject HASH REASON`, " +
		"`/snagwatch revise HASH WHAT TO CHANGE` or `/snagwatch withdraw HASH`, with at least 12 digits of the hash."}
}
