package forge

import (
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const unverifiedFlag = "--unverified"

// command is what a comment asks for. Its state is empty if the comment addresses snagwatch but is not understood.
type command struct {
	state      proposal.State
	hash       string
	unverified bool
	reason     string
}

var hashPrefix = lazy.MustCompile(`^[0-9a-fA-F]{12,64}$`)

// parseCommand looks only at the very start of a comment, where no quote, fence or indent can have begun. Everything
// that snagwatch writes starts otherwise, so its own text is never a command.
func parseCommand(body string) (cmd command, addressed bool) {
	line, _, _ := strings.Cut(body, "\n")
	words := strings.Fields(line)
	if !strings.HasPrefix(line, "/snagwatch") || words[0] != "/snagwatch" {
		return command{}, false
	}
	if len(words) < 3 || !hashPrefix.MatchString(words[2]) {
		return command{}, true
	}
	hash, rest := strings.ToLower(words[2]), strings.Join(words[3:], " ")
	switch {
	case words[1] == "reject":
		return command{state: proposal.Rejected, hash: hash, reason: rest}, true
	case words[1] == "approve" && (rest == "" || rest == unverifiedFlag):
		return command{state: proposal.Approved, hash: hash, unverified: rest != ""}, true
	}
	return command{}, true
}
