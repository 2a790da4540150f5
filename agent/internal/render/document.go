// Package render lays a [Document] out as text for a terminal or as Markdown, and writes JSON. It chooses no words and
// knows nothing of findings: package view makes the documents, and the templates of package web show their parts.
//
// Text starts with "snagwatch: " and Markdown with "# snagwatch: ". By that start snagwatch recognises a saved report,
// and does not read it as a log.
package render

// Document is one screen of output. Its fields are written in this order, and empty ones are left out.
//
// Headings, labels, ages, times, Subtitle and AsOf must be snagwatch's own words. Every other string may hold redacted
// text from a watched source, which the formats keep inert. Such text must be on one line unless its field says otherwise.
type Document struct {
	Title, Subtitle string
	// AsOf dates the document for someone who reads it later. A terminal leaves it out.
	AsOf string
	// Scope says which hosts the document covers, and Facts describe its subject.
	Scope, Facts Notes
	Body         []Block
	// Notes and Closing are the footer.
	Notes   Notes
	Closing []string
}

// Add appends a [Section] to the body.
func (d *Document) Add(heading string, blocks ...Block) {
	d.Body = append(d.Body, Section{Heading: heading, Blocks: blocks})
}

// Block is a part of a document's body. A [Section], [List], [Tree], [Table] or [Verbatim] sets itself apart from what
// precedes it. The other blocks continue it.
type Block interface {
	text(*terminal)
	markdown(*markdown)
}

// Tone selects a label's colour. The values are also class names in the page's style sheet.
type Tone string

// The tones. The zero value has no colour.
const (
	Good     Tone = "good"
	Warning  Tone = "warning"
	Critical Tone = "critical"
)

// Section groups blocks under an optional heading.
type Section struct {
	// A terminal writes Heading in capitals, and ID after it unchanged. Legend explains how to read the section.
	Heading, ID, Legend string
	Blocks              []Block
}

// Paragraph is a sentence or two. A terminal does not wrap it.
type Paragraph string

// Note is a labelled fact or remark, with the command that follows from it. One with no label continues the one before.
type Note struct {
	Label, Text, Command string
	Tone                 Tone
	// Paths take the place of Text, one to a line.
	Paths []string
	// Page is the address of the page that shows what Command would print.
	Page string
	// TextOnly leaves the note out where HTML has a chart or a link in its place.
	TextOnly bool
}

// Notes is a list of notes.
type Notes []Note

// Add appends a note, unless text is empty.
func (n *Notes) Add(label, text string) {
	if text != "" {
		*n = append(*n, Note{Label: label, Text: text})
	}
}

// AddTextOnly is [Notes.Add] for a note that is [Note.TextOnly].
func (n *Notes) AddTextOnly(label, text string) {
	if text != "" {
		*n = append(*n, Note{Label: label, Text: text, TextOnly: true})
	}
}

// Command is a command line to paste. Lead, if any, introduces it.
type Command struct{ Lead, Line string }

// List holds entries and then briefs under an optional heading. An empty list is left out, heading and all.
type List struct {
	Heading string
	Entries []Entry
	Briefs  []Brief
	// A terminal shows at most Limit items, unless that is 0, and then Overflow if there are more.
	Limit    int
	Overflow string
	// Markdown has no columns, so it puts AgeLabel before an entry's age and BriefsHeading between entries and briefs.
	AgeLabel, BriefsHeading string
}

// Entry is an item that gets several lines.
type Entry struct {
	Label, Headline, Trend, Age string
	Tone                        Tone
	Lines                       []string
	Related                     Related
	Explanation                 string
	Command                     Command
}

// Brief is an item that gets one line, with an optional Detail below it. A terminal gives each brief its Command.
// Markdown gives each its ID, and the first one's command as an example.
type Brief struct {
	Label, Place, Text, Trend, Age string
	Tone                           Tone
	ID, Detail, Command            string
}

// Related lists items that belong together, and then the order in which they happened.
type Related struct {
	Heading         string
	Briefs          []Brief
	TimelineHeading string
	Timeline        []Moment
}

// Moment is a line of a timeline. Time is empty if it is unknown.
type Moment struct{ Time, Place, Text string }

// Quote is text of any number of lines. A terminal puts it behind a gutter, so that it cannot pose as other output.
type Quote struct {
	Text string
	// Indented lines it up with an entry's text.
	Indented bool
}

// Excerpts are passages of files.
type Excerpts []Excerpt

// Excerpt is a passage and the lines before it. Text and Before may have several lines.
type Excerpt struct {
	Label, Place, Time, Text string
	// Markdown puts Before after the text, introduced by BeforeLabel.
	Before, BeforeLabel string
}

// Verbatim shows texts exactly as they were sent or received.
type Verbatim struct {
	Title string
	Parts []Part
	// End, if any, has a terminal frame the parts between a rule that holds Title and one that holds End.
	// Otherwise Title is a banner above them.
	End string
}

// Part is a labelled text of any number of lines. A terminal puts a Quoted one behind a gutter.
type Part struct {
	Label, Text string
	Quoted      bool
}

// Bullets is a list for an agent to read, in which Markdown escapes as little as is safe.
type Bullets []Bullet

// Bullet is a label, a name or path to show as code, and prose. Each is optional.
type Bullet struct{ Label, Code, Text string }

// Tree is a table whose rows nest, in groups that share one header.
type Tree struct {
	Header TreeRow
	Groups []TreeGroup
}

// TreeGroup is rows under a heading.
type TreeGroup struct {
	Heading string
	Rows    []TreeRow
}

// TreeRow is a row of a [Tree]. A narrow terminal drops the last of its Numbers.
type TreeRow struct {
	Depth                int
	ID, State, Age, Name string
	Tone                 Tone
	Numbers, Remarks     []string
}

// Table is rows with the same number of cells, at least two. The first row is the header.
type Table []TableRow

// TableRow is a row of a [Table]. Tone colours its second cell, and Detail goes below it.
type TableRow struct {
	Cells  []string
	Tone   Tone
	Detail string
}
