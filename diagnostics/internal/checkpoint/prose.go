package checkpoint

import (
	"slices"
	"strings"
	"unicode"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// statement is one sentence or list item of a message, without Markdown's markup but for code spans.
type statement struct {
	text string
	// heading is the heading or lead-in that it stands under, in lower case.
	heading string
	// title says that it is itself a heading or a lead-in, listed that it is in a list, and row in a table.
	title, listed, row bool
}

var (
	bullet   = lazy.MustCompile(`^(?:[-*+•]|\d{1,2}[.)])\s+(?:\[[ xX]\]\s+)?`)
	hashes   = lazy.MustCompile(`^#{1,6}\s+`)
	link     = lazy.MustCompile(`\[([^\]]+)\]\([^)]*[./][^)]*\)`)
	emphasis = lazy.MustCompile(`(^|\s)\*(\pL[^*]*)\*`)
	// filler only announces what follows.
	filler = lazy.MustCompile(`(?i)^(?:here(?:'s| is) (?:a|the) (?:\w+ )?summary.*|summary(?: of changes)?|changes(?: made)?|(?:all )?done|perfect|great|excellent)[:.!]$`)
	// data is a line of pasted JSON, or a directive to the agent's own interface.
	data     = lazy.MustCompile(`^(?:"[^"]*"(?::.*|,?)$|::[\w-]+\{)`)
	webLink  = lazy.MustCompile(`\[([^\]]+)\]\((https?://[^)\s]*)\)`)
	codeSpan = lazy.MustCompile("^`[^`]+`$")
	loneTag  = lazy.MustCompile(`^</?[\w-]+(?: [^>]*)?>$`)
	boldLine = lazy.MustCompile(`^\*\*[^*]+\*\*:?$`)
)

// statements splits a redacted message. Code blocks, data and rules are passed over, and a table's row is one statement.
func statements(message string) []statement {
	var all []statement
	heading, fenced, leadIn := "", false, false
	for line := range strings.Lines(message) {
		line = strings.TrimLeft(strings.TrimSpace(line), "> ")
		if strings.HasPrefix(line, "```") && strings.Count(line, "```") == 1 {
			if fenced = !fenced; fenced && len(all) > 0 && strings.HasSuffix(all[len(all)-1].text, ":") {
				all[len(all)-1].text += " (code)."
			}
			continue
		}
		if fenced || loneTag.MatchString(line) || data.MatchString(line) || !strings.ContainsFunc(line, unicode.IsLetter) && !codeSpan.MatchString(line) {
			continue
		}
		row := line[0] == '|'
		listed, marked := bullet.MatchString(line) || row, hashes.MatchString(line) || boldLine.MatchString(line)
		line = unmarked(line)
		if line == "" {
			continue
		}
		if leadIn && !listed {
			heading, leadIn = "", false
		}
		if marked || strings.HasSuffix(line, ":") && len(line) <= maxLeadIn {
			heading, leadIn = strings.ToLower(line), !marked
			all = append(all, statement{text: strings.TrimRight(line, ":.") + ":", heading: heading, title: true})
			continue
		}
		for _, sentence := range sentences(line, ".?!") {
			all = append(all, statement{text: sentence, heading: heading, listed: listed, row: row})
		}
	}
	return all
}

var codeBlock = lazy.MustCompile("(?ms)^[ \t]*```[^`\n]*\n(.*?)^[ \t]*```[ \t\r]*$")

// withShortCode turns each code block of up to limit bytes into a span, with a mark for each line break.
func withShortCode(message string, limit int) string {
	return codeBlock.ReplaceAllStringFunc(message, func(block string) string {
		code := strings.TrimSpace(codeBlock.FindStringSubmatch(block)[1])
		code = strings.Join(strings.Fields(strings.NewReplacer("\n", " ⏎ ", "`", "'").Replace(code)), " ")
		if code == "" || len(code) > limit {
			return block
		}
		return "`" + code + "`"
	})
}

// maxLeadIn is the longest line that counts as a heading because it ends in a colon.
const maxLeadIn = 60

func unmarked(line string) string {
	if line[0] == '|' {
		line = strings.ReplaceAll(strings.Trim(line, "| "), " | ", ", ")
	}
	line = bullet.ReplaceAllString(strings.TrimPrefix(hashes.ReplaceAllString(line, ""), "**"), "")
	line = link.ReplaceAllString(webLink.ReplaceAllString(line, "$1 ($2)"), "$1")
	parts := strings.Split(line, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = emphasis.ReplaceAllString(strings.ReplaceAll(parts[i], "**", ""), "$1$2")
	}
	return strings.Join(strings.Fields(strings.Join(parts, "`")), " ")
}

// sentences splits a line at the stops that are outside code spans.
func sentences(line, stops string) []string {
	var all []string
	start, inCode := 0, false
	for i := range len(line) - 1 {
		switch c := line[i]; {
		case c == '`':
			inCode = !inCode
		case inCode || line[i+1] != ' ' || !strings.ContainsRune(stops, rune(c)):
		case !slices.ContainsFunc(abbreviations, func(short string) bool { return strings.HasSuffix(line[:i], short) }):
			all, start = append(all, line[start:i+1]), i+2
		}
	}
	if start < len(line) {
		all = append(all, line[start:])
	}
	return all
}

var abbreviations = []string{"e.g", "i.e", " vs", " etc", ".."}

// retell joins statements into one line of about limit bytes. It cuts between statements where it can, and marks a cut.
func retell(all []statement, limit int) string {
	var line strings.Builder
	whole := 0 // the length up to the last statement that is no heading
	for i, s := range all {
		if line.Len()+len(s.text) > limit && whole > limit/3 {
			return line.String()[:whole] + " …"
		}
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(s.text)
		if i < len(all)-1 && !strings.ContainsAny(s.text[len(s.text)-1:], ".?!:;,") {
			line.WriteByte(';')
		}
		if !s.title || whole == 0 && i == len(all)-1 {
			whole = line.Len()
		}
	}
	return line.String()[:whole]
}

// says reports whether text holds one of the phrases, which are in lower case. A space in a phrase also matches the
// start or the end of the text.
func says(text string, phrases []string) bool {
	text = " " + strings.ReplaceAll(strings.ToLower(text), "’", "'") + " "
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// alike reports whether two texts share nearly all the words of the shorter.
func alike(a, b string) bool {
	short, long := words(a), words(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	shared := 0
	for _, word := range short {
		if slices.Contains(long, word) {
			shared++
		}
	}
	return shared*5 >= len(short)*4 && len(short)*2 >= len(long)
}
