package render

import (
	"io"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Markdown writes the report as a document. Watched text in it cannot become a link, an image, HTML or a mention.
func Markdown(w io.Writer, rep *report.Report, opt Options) error {
	o := outlineOf(rep, opt)
	var d document
	d.printf("# snagwatch: %s\n\nAs of %s.\n", o.verdict, stamp(rep.Now))
	d.notes(o.fleet)
	for _, s := range o.sections {
		d.section(s)
	}
	for _, p := range rep.Model.Prompts {
		d.printf("\n## Prompt for finding %s\n\nSystem:\n", code(p.Finding))
		d.block("text", p.System.String())
		d.printf("\nUser:\n")
		d.block("text", p.User.String())
	}
	d.footer(o.notes, o.closing)
	return d.flush(w)
}

// document writes Markdown.
type document struct{ page }

// listMarker matches the only block syntax that inert lets through.
var listMarker = lazy.MustCompile(`^(\d+)([.)])`)

func (d *document) item(label, text string) {
	if label != "" {
		d.printf("- **%s:** %s\n", label, inert(text))
		return
	}
	d.printf("- %s\n", prose(text))
}

func (d *document) section(s section) {
	d.printf("\n## %s\n", s.heading)
	for _, e := range s.entries {
		d.printf("\n### %s: %s\n\n", e.label, inert(e.headline))
		for _, line := range e.lines {
			d.item("", line)
		}
		d.links("Linked to it:", e)
		if e.explanation != "" {
			d.item("", e.explanation)
		}
		if e.age != "" {
			d.printf("- Last seen %s.\n", e.age)
		}
		d.commandOn(e.runOn, e.command)
	}
	if len(s.briefs) == 0 {
		return
	}
	if len(s.entries) > 0 {
		d.printf("\n### Lesser things\n")
	}
	d.printf("\n")
	for _, b := range s.briefs {
		d.item(b.label, joined(" ", joined(": ", b.place, b.text), bracketed(b.age, b.id), b.detail))
	}
	d.block("sh", s.example)
}

func (d *document) footer(notes []note, closing []string) {
	d.printf("\n---\n")
	d.notes(notes)
	for _, line := range closing {
		d.printf("\n%s\n", inert(line))
	}
}

func (d *document) notes(notes []note) {
	if len(notes) > 0 {
		d.printf("\n")
	}
	for _, n := range notes {
		d.note(n)
	}
}

func (d *document) commandOn(where, command string) {
	if where != "" {
		d.printf("\n%s\n", inert(where))
	}
	d.block("sh", command)
}

// prose is inert text that may start a list item.
func prose(text string) string { return listMarker.ReplaceAllString(inert(text), `$1\$2`) }

func (d *document) note(n note) {
	start := "  -"
	if n.label != "" {
		start = "- **" + n.label[:1] + strings.ToLower(n.label[1:]) + ":**"
	}
	d.printf("%s\n", joined(" ", start, prose(n.text), code(n.command)))
	for _, path := range n.list {
		d.printf("  - %s\n", code(path))
	}
}

// block writes text exactly, in a fence that nothing in it can close.
func (d *document) block(language, text string) {
	if text != "" {
		fence := backticks(text, 3)
		d.printf("\n%s%s\n%s\n%s\n", fence, language, text, fence)
	}
}

var (
	// token is a word, or a phrase that its author already put in backticks, with its closing punctuation.
	token = lazy.MustCompile("`([^`]+)`([.,;:!?)]*)(?: |$)|\\S+")
	// plainWord is a word that no Markdown dialect gives a meaning to.
	plainWord = lazy.MustCompile(`^(?:·|[("']*-{0,2}[\pL\pN](?:[\pL\pM\pN'’,%-]|\.\d|\(s\))*[)"'.,;:!?…]*)$`)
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
		if run++; text[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
