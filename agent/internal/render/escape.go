package render

import (
	"cmp"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var (
	// token is a word, or a phrase that its author already put in backticks, with its closing punctuation.
	token = lazy.MustCompile("`([^`]+)`([.,;:!?)]*)(?: |$)|\\S+")
	// plainWord is a word that no Markdown dialect gives a meaning to.
	plainWord = lazy.MustCompile(`^(?:·|[("']*-{0,2}[\pL\pN](?:[\pL\pM\pN'’,%-]|\.\d|\(s\))*[)"'.,;:!?…]*)$`)
	// listMarker matches the only block syntax that inert lets through.
	listMarker = lazy.MustCompile(`^(\d+)([.)])`)
	// forgeLink is a plain word that GitHub would link to an issue.
	forgeLink = lazy.MustCompile(`(?i)\bgh-\d`)
)

// inert makes one line of prose safe by putting every word that is not plain in a code span. Backslash escapes would
// not do, because forges find mentions and bare links after they have removed those.
func inert(line string) string {
	var words []string
	for _, m := range token.FindAllStringSubmatch(line, -1) {
		switch word := m[0]; {
		case m[1] != "":
			words = append(words, code(m[1])+m[2])
		case plainWord.MatchString(word) && !forgeLink.MatchString(word):
			words = append(words, word)
		default:
			core := strings.TrimRight(word, ".,;:")
			words = append(words, code(core)+word[len(core):])
		}
	}
	return strings.Join(words, " ")
}

// inertLine is inert for text that starts a paragraph or a list item.
func inertLine(text string) string { return listMarker.ReplaceAllString(inert(text), `$1\$2`) }

// code puts one line in a code span that nothing in it can close.
func code(text string) string {
	if text == "" {
		return ""
	}
	fence := backticks(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// backticks returns a run of at least the given length that is longer than any in text.
func backticks(text string, least int) string {
	run := 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

var (
	proseSpan = lazy.MustCompile("`[^`]+`")
	// proseWord is a run of code spans and of characters other than spaces.
	proseWord = lazy.MustCompile("(?:`[^`]+`|\\S)+")
	// proseMarkup finds what some Markdown dialect or forge gives a meaning to: markup, entities, mentions, emoji codes,
	// addresses and references to issues.
	proseMarkup = lazy.MustCompile("(?i)[`<>\\[\\]{}*_~\\\\|#@$^]|&\\S|==|:[^\\s\\d\"')]|:\\d+:|[\\pL\\pN]\\.\\pL{2}|www\\.|//|gh-\\d")
	// proseOpening is a start of a line that cannot open a list, a rule or any other block.
	proseOpening = lazy.MustCompile("^(?:[\\pL`\"'(]|\\d+(?: |$))")
)

// readable makes one line safe like inert, but leaves more of it as it was written, since an agent is to read it: code
// spans stay wherever they stand, and so does harmless punctuation.
func readable(line string) string {
	words := proseWord.FindAllString(line, -1)
	for i, word := range words {
		bare := proseSpan.ReplaceAllString(word, "'")
		if !proseMarkup.MatchString(bare) && !strings.Contains(word, "``") && (i > 0 || proseOpening.MatchString(word)) {
			continue
		}
		word = cmp.Or(strings.ReplaceAll(word, "`", ""), word)
		core := cmp.Or(strings.TrimRight(word, ".,;:?!"), word)
		before, after := "", word[len(core):]
		unclosed := strings.Count(core, "(") - strings.Count(core, ")")
		if unclosed > 0 && core[0] == '(' {
			before, core = "(", core[1:]
		} else if unclosed < 0 && strings.HasSuffix(core, ")") {
			core, after = core[:len(core)-1], ")"+after
		}
		words[i] = before + code(core) + after
	}
	return strings.Join(words, " ")
}
