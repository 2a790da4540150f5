package forge

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// triggers are what a forge acts on. Each is disarmed by a space after its first group: an invisible character would
// read better, but does not survive every tool, and does not belong in a commit.
var triggers = lazy.MustCompile(`(?i)` + strings.Join([]string{
	`(@)\S`,                   // a mention or an address
	`([#!]|gh-)\d`,            // an issue or a pull request
	`(:)//`,                   // a URL, which may also name an issue to close
	`(www)\.`,                 // a URL with no scheme
	`(/)(?:issues|pulls?)/\d`, // what is left of an issue's URL
	`(<)[^\s=-]`,              // HTML, and so our own markers
	`(\])[(:]`,                // a link or an image
	`(&)#?\w+;`,               // any of these, written as an entity
	"(``)`", `(~~)~`,          // a fence
	`(\[)(?:skip.|no.ci|\w+.skip\])`, // [skip ci] and its kin
}, "|"))

// trailer matches the start of a line that git would read as Co-authored-by, Signed-off-by and the like.
var trailer = lazy.MustCompile(`(?m)^([ \t]*\w+(?:-\w+)+)[ \t]*:`)

// Inert returns log or model text as plain text for a commit message or a title. There it cannot mention anyone, refer
// to or close an issue, link, skip CI or pose as a trailer.
func Inert(text redact.Text) string { return disarm(text.String()) }

func disarm(text string) string {
	rest := trailer.ReplaceAllString(text, "$1 -")
	var inert strings.Builder
	for {
		match := triggers.FindStringSubmatchIndex(rest)
		if match == nil {
			return inert.String() + rest
		}
		cut := 0
		for group := 3; group < len(match); group += 2 {
			cut = max(cut, match[group])
		}
		inert.WriteString(rest[:cut] + " ")
		rest = rest[cut:]
	}
}

var markup = lazy.MustCompile("[\\\\`*_\\[\\]<>&|~$]")

// prose returns at most limit bytes of text as Markdown that renders as what Inert returns. It is for a table's cell,
// or the rest of a line.
func prose(text redact.Text, limit int) string {
	return markup.ReplaceAllString(Inert(text.OneLine().Clip(limit)), `\$0`)
}

// maxFence stays well under the 255 backticks at which GitHub's parser stops counting.
const maxFence = 80

// fenced returns text as a code block that it cannot leave, or false if no fence is long enough.
func fenced(language, text string) (string, bool) {
	for fence := "```"; len(fence) <= maxFence; fence += "`" {
		if !strings.Contains(text, fence) {
			return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence + "\n", true
		}
	}
	return "", false
}

// commands are what acts from inside a code block, once a squash has made a commit message of the description: a
// keyword that closes an issue, a mark that skips CI, and a trailer that credits someone. Our own markers are there too.
var commands = lazy.MustCompile(`(?im)` + strings.Join([]string{
	`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?):?\s*(?:[\w./-]*[#!]|gh-|\S*/(?:issues|pulls?)/)\d`,
	`\[(?:skip.\w+|no.ci|\w+.skip)\]`,
	`^[ \t]*(?:\w+(?:-\w+)*-by|skip-checks|snagwatch-\w+)[ \t]*:`,
	`<!--\s*snagwatch`,
}, "|"))

// excerpt returns at most limit bytes of a log as a code block. It reads as in the log, but for any commands in it.
func excerpt(text redact.Text, limit int) string {
	clipped := text.Clip(limit)
	block, ok := fenced("text", commands.ReplaceAllStringFunc(clipped.String(), disarm))
	if !ok {
		block, _ = fenced("text", Inert(clipped)) // Inert leaves no run of three backticks.
	}
	return block
}

// shortHash is how many digits of an id people see, and must type.
const shortHash = 12

func short(id string) string { return id[:min(len(id), shortHash)] }
