package change

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxLineBytes keeps an added line short enough that nothing hides past the edge of a screen.
	maxLineBytes = 500
	// maxQuotedBytes bounds a line that a refusal quotes.
	maxQuotedBytes = 120
)

// placeholder matches what the redactor writes for a secret or a hidden character.
var placeholder = lazy.MustCompile(`(?i)\[redacted[:\]]|<U\+[0-9A-F]{4,5}>|[\x{2400}-\x{2421}\x{fffd}]`)

func isBinary(text string) bool { return strings.Contains(text, "\x00") || !utf8.ValidString(text) }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Masked reports whether redaction would change more than the line ends. A change may not hold such text.
func Masked(text string, r *redact.Redactor) bool { return r.Text(text).String() != withLF(text) }

// textFault says why the lines that after adds may not be added to a file, or "".
func textFault(before, after string, r *redact.Redactor) string {
	if isBinary(before) || isBinary(after) {
		return "it is not UTF-8 text"
	}
	_, added := changedLines(before, after)
	text := strings.Join(added, "")
	switch {
	case slices.ContainsFunc(added, func(line string) bool { return len(line) > maxLineBytes }):
		return fmt.Sprintf("an added line is longer than %d bytes", maxLineBytes)
	case placeholder.MatchString(text):
		return "an added line holds a placeholder such as [redacted:...], which may never be written; leave such lines as they are"
	case strings.Contains(text, "\r") && !strings.Contains(before, "\r\n"), strings.ContainsFunc(withLF(text), unseen):
		return unseenReason
	case Masked(text, r):
		return alteredReason(text, r)
	}
	return ""
}

const unseenReason = "an added line holds a control, invisible or bidirectional character"

// unseen reports whether a reviewer could miss c, or be misled by it.
func unseen(c rune) bool {
	return c != '\n' && c != '\t' &&
		unicode.In(c, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// alteredReason quotes, as redacted, the first line that redaction changes.
func alteredReason(text string, r *redact.Redactor) string {
	if strings.ContainsFunc(withLF(text), unseen) {
		return unseenReason
	}
	raw := slices.Collect(strings.Lines(withLF(text)))
	quoted := ""
	for line := range strings.Lines(r.Text(text).String()) {
		if !slices.Contains(raw, line) {
			quoted = ": " + r.Text(line).OneLine().Clip(maxQuotedBytes).String()
			break
		}
	}
	return "an added line looks like a secret, a personal detail or a colour code, so a reviewer would not see it as written; " +
		"write it another way" + quoted
}

// checkShown makes sure that the redacted diff, which is what a person approves, has every added line as it is written
// and hides no other. Lines that are harmless alone can be masked for what stands before them.
func checkShown(diff string, r *redact.Redactor) error {
	raw, shown := strings.Split(withLF(diff), "\n"), strings.Split(r.Diff(diff).String(), "\n")
	for i, line := range raw {
		if i < len(shown) && (line == shown[i] || line != "" && line[0] != '+' && strings.HasPrefix(shown[i], line[:1])) {
			continue
		}
		return refuse("", "a line of the diff looks like a secret where it stands, so a reviewer would not see it as written; "+
			"write it another way: "+r.Text(shown[min(i, len(shown)-1)]).OneLine().Clip(maxQuotedBytes).String())
	}
	return nil
}
