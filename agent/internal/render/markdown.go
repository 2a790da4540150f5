package render

import (
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Markdown writes a document as Markdown. Watched text in it cannot become a link, an image, HTML or a mention.
func Markdown(w io.Writer, doc Document) error {
	m := new(markdown)
	m.printf("# snagwatch: %s\n", inert(doc.Title))
	m.paragraph(doc.Subtitle)
	m.paragraph(doc.AsOf)
	doc.Scope.markdown(m)
	doc.Facts.markdown(m)
	for _, block := range doc.Body {
		block.markdown(m)
	}
	if len(doc.Notes)+len(doc.Closing) > 0 {
		m.paragraph("---")
	}
	doc.Notes.markdown(m)
	for _, line := range doc.Closing {
		m.paragraph(inertLine(line))
	}
	_, err := io.WriteString(w, m.String())
	return err
}

// markdown gathers Markdown. Its methods take text that is already escaped, except for fenced and brief.
type markdown struct{ buffer }

func (m *markdown) paragraph(text string) {
	if text != "" {
		m.printf("\n%s\n", text)
	}
}

func (m *markdown) heading(level int, text string) {
	if text != "" {
		m.paragraph(strings.Repeat("#", level) + " " + text)
	}
}

// item writes a list item of the parts that are not empty, if there are any.
func (m *markdown) item(depth int, parts ...string) {
	if text := join(" ", parts...); text != "" {
		m.printf("%*s- %s\n", 2*depth, "", text)
	}
}

// fenced writes text exactly, in a fence that nothing in it can close.
func (m *markdown) fenced(language, text string) {
	if text != "" {
		fence := backticks(text, 3)
		m.printf("\n%s%s\n%s\n%s\n", fence, language, text, fence)
	}
}

func strong(label string) string { return "**" + label + ":**" }

// Capital returns text with its first letter as a capital.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func brackets(parts ...string) string {
	if list := join(", ", parts...); list != "" {
		return "(" + list + ")"
	}
	return ""
}

func (s Section) markdown(m *markdown) {
	m.heading(2, join(" ", s.Heading, code(s.ID)))
	m.paragraph(s.Legend)
	for _, block := range s.Blocks {
		block.markdown(m)
	}
}

func (p Paragraph) markdown(m *markdown) { m.paragraph(inertLine(string(p))) }

func (n Notes) markdown(m *markdown) {
	if len(n) > 0 {
		m.printf("\n")
	}
	for _, note := range n {
		if note.Label == "" {
			m.item(1, inertLine(note.Text), code(note.Command))
		} else {
			m.item(0, strong(Capital(strings.ToLower(note.Label))), inert(note.Text), code(note.Command))
		}
		for _, path := range note.Paths {
			m.item(1, code(path))
		}
	}
}

func (c Command) markdown(m *markdown) {
	m.paragraph(inertLine(c.Lead))
	m.fenced("sh", c.Line)
}

func (l List) markdown(m *markdown) {
	if len(l.Entries)+len(l.Briefs) == 0 {
		return
	}
	m.heading(2, l.Heading)
	for _, e := range l.Entries {
		m.entry(e, l.AgeLabel)
	}
	if len(l.Briefs) == 0 {
		return
	}
	if len(l.Entries) > 0 {
		m.heading(3, l.BriefsHeading)
	}
	m.printf("\n")
	for _, b := range l.Briefs {
		m.brief(0, b)
	}
	m.fenced("sh", l.Briefs[0].Command)
}

func (e Entry) markdown(m *markdown) { m.entry(e, "") }

func (m *markdown) entry(e Entry, ageLabel string) {
	m.printf("\n### %s: %s\n\n", e.Label, inert(e.Headline))
	for _, line := range e.Lines {
		m.item(0, inertLine(line))
	}
	m.related(e.Related)
	m.item(0, inertLine(e.Explanation))
	if e.Age != "" {
		m.item(0, ageLabel, e.Age+".")
	}
	e.Command.markdown(m)
}

func (m *markdown) brief(depth int, b Brief) {
	m.item(depth, strong(b.Label), inert(join(" ", join(": ", b.Place, b.Text), brackets(b.Age, b.ID), b.Detail)))
}

func (r Related) markdown(m *markdown) {
	m.printf("\n")
	m.related(r)
}

func (m *markdown) related(r Related) {
	m.item(0, r.Heading)
	for _, b := range r.Briefs {
		b.Age = "" // the timeline gives the times
		m.brief(1, b)
	}
	if len(r.Timeline) > 0 {
		m.item(0, r.TimelineHeading)
	}
	for _, moment := range r.Timeline {
		m.item(1, moment.Time, code(moment.Place), code(moment.Text))
	}
}

func (q Quote) markdown(m *markdown) { m.fenced("text", q.Text) }

func (excerpts Excerpts) markdown(m *markdown) {
	for _, e := range excerpts {
		m.paragraph(join(", ", "**"+e.Label+"**", inert(e.Place), e.Time))
		m.fenced("text", e.Text)
		if e.Before != "" {
			m.paragraph(e.BeforeLabel)
			m.fenced("text", e.Before)
		}
	}
}

func (v Verbatim) markdown(m *markdown) {
	m.heading(2, inert(Capital(v.Title)))
	for _, part := range v.Parts {
		if part.Text != "" {
			m.paragraph(Capital(part.Label) + ":")
			m.fenced("text", part.Text)
		}
	}
}

func (bullets Bullets) markdown(m *markdown) {
	m.printf("\n")
	for _, b := range bullets {
		m.item(0, b.Label, code(b.Code), readable(b.Text))
	}
}

// markdown writes nested lists, because in a Markdown table watched text could end a cell.
func (tree Tree) markdown(m *markdown) {
	for _, group := range tree.Groups {
		m.printf("\n## %s\n\n", group.Heading)
		for _, row := range group.Rows {
			details := []string{code(row.ID), row.Age}
			for i, number := range row.Numbers {
				details = append(details, strings.ToLower(tree.Header.Numbers[i])+" "+number)
			}
			m.item(row.Depth, strong(row.State), inert(row.Name), brackets(details...))
			for _, remark := range row.Remarks {
				m.item(row.Depth+1, inertLine(remark))
			}
		}
	}
}

// markdown keeps the terminal's layout, because in a Markdown table watched text could end a cell.
func (table Table) markdown(m *markdown) {
	t := newTerminal(Terminal{})
	table.text(t)
	m.fenced("text", strings.Trim(t.String(), "\n"))
}
