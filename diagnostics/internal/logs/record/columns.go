package record

import (
	"bytes"
	"slices"
	"strings"
)

const (
	// maxColumns is how many of a table's columns are read.
	maxColumns = 64
	// maxTitleLines is how many lines may stand above a CSV file's header.
	maxTitleLines = 10
	// maxColumnName is the longest cell that a header may have.
	maxColumnName = 48
)

// columnKeys are the names that mean something as a column's, beside those that do as a key of a record.
var columnKeys = map[string]key{
	"date":            {field: dateField},
	"log_time":        {field: timeField, rank: 2},
	"timestamp (utc)": {field: timeField},
	"type":            {field: levelField},
	"source":          {field: programField},
	"service":         {field: programField},
	"description":     {field: messageField},
	"content":         {field: messageField},
	"log":             {field: messageField},

	// Windows, beside the names in eventViewer
	"providername": {field: programField, rank: 1, marks: windowsField},
	unnamedMessage: {field: messageField},

	// W3C
	"cs-method":   {field: methodField},
	"cs-uri-stem": {field: pathField, rank: 1},
	"cs-uri":      {field: pathField},
	"sc-status":   {field: statusField},
}

// unnamedMessage stands for the column after the last named one, where Event Viewer puts the message.
const unnamedMessage = "+"

// postgresColumns are those of csvlog, which has no header.
var postgresColumns = []string{0: "log_time", 11: "error_severity", 13: "message"}

// iisColumns are IIS's default fields, for a log whose #Fields line has been cut off.
var iisColumns = []string{0: "date", 1: "time", 3: "cs-method", 4: "cs-uri-stem", 11: "sc-status"}

func columnKey(name string) key {
	if k, ok := columnKeys[name]; ok {
		return k
	}
	if k, ok := eventViewerKeys[name]; ok {
		return k
	}
	return topKey([]byte(name))
}

// columns describes the rows of a CSV file, or of a W3C log such as IIS's.
type columns struct {
	// Names has the known names in lower case, and is empty for any other column. So it holds none of the log's text.
	Names []string `json:"names,omitempty"`
	// Separator is a space for a W3C log, where it stands for any white space.
	Separator byte `json:"separator,omitempty"`

	keys []key
	// meant has a bit for the field of each column.
	meant uint32
}

func newColumns(names []string, separator byte) columns {
	c := columns{Names: names, Separator: separator}
	c.resolve()
	return c
}

func (c *columns) resolve() {
	c.keys, c.meant = make([]key, len(c.Names)), 0
	for i, name := range c.Names {
		c.keys[i] = columnKey(name)
		c.meant |= 1 << c.keys[i].field
	}
}

func (c *columns) has(which field) bool { return c.meant>>which&1 != 0 }

// knownName returns a column's name as columns keeps it.
func knownName(cell []byte) string {
	name := strings.ToLower(string(bytes.TrimSpace(cell)))
	for _, spelling := range [...]string{name, nameGaps.Replace(name)} {
		if columnKey(spelling).field != noField {
			return spelling
		}
	}
	return ""
}

var nameGaps = strings.NewReplacer(" ", "", "_", "", "-", "")

// headerColumns reads a "#Fields:" line or a CSV file's header.
func headerColumns(line []byte) (c columns, ok bool) {
	if list, ok := bytes.CutPrefix(line, []byte("#Fields:")); ok {
		var names []string
		for name := range bytes.FieldsSeq(list) {
			names = append(names, knownName(name))
		}
		c = newColumns(names[:min(len(names), maxColumns)], ' ')
		return c, c.has(statusField)
	}
	for _, separator := range []byte(",;\t|") {
		if bytes.IndexByte(line, separator) < 0 {
			continue
		}
		c, ok = csvHeader(line, separator)
		if ok {
			return c, true
		}
	}
	return columns{}, false
}

// csvHeader accepts names that include a time and a level, a message or a status, or else a level and a message.
func csvHeader(line []byte, separator byte) (c columns, ok bool) {
	var names []string
	for i := 0; i <= len(line) && len(names) < maxColumns; {
		next := scanCell(line, i, separator, false)
		first := peek(next.raw, 0)
		if next.open || len(next.raw) > maxColumnName || isDigit(first) || first == '{' {
			return columns{}, false
		}
		names, i = append(names, knownName(next.raw)), next.end+1
	}
	c = newColumns(names, separator)
	timed := c.has(timeField) || c.has(dateField)
	if !c.has(messageField) && slices.ContainsFunc(c.keys, func(k key) bool { return k.field == timeField && k.marks == windowsField }) {
		named := bytes.TrimRight(line, string(separator))
		c = newColumns(append(names[:max(len(names)-(len(line)-len(named)), 0)], unnamedMessage), separator)
	}
	return c, timed && (c.has(levelField) || c.has(messageField) || c.has(statusField)) || c.has(levelField) && c.has(messageField)
}

// headlessColumns recognises a row of PostgreSQL's csvlog or of IIS's default format.
func (p *Parser) headlessColumns(line []byte) (c columns, ok bool) {
	start := 0
	if line[0] == '"' {
		start = 1
	}
	if !mayStartTime(line[start:]) {
		return columns{}, false
	}
	var words [16][]byte
	splitFields(line, words[:])
	if isMethod(words[3]) && peek(words[4], 0) == '/' && isStatus(words[11], 0) && len(words[14]) > 0 && len(words[15]) == 0 {
		return newColumns(iisColumns, ' '), true
	}
	for _, separator := range []byte(",;\t|") {
		var cells [12]cell
		for i, at := 0, 0; i < len(cells) && at <= len(line); i++ {
			cells[i] = scanCell(line, at, separator, false)
			at = cells[i].end + 1
		}
		var session stamp
		p.Dates.scan(cells[8].raw, 1, &session)
		if session.size > 0 && levelOfValue(cells[11].raw) != None && isLetter(peek(cells[11].raw, 0)) {
			return newColumns(postgresColumns, separator), true
		}
	}
	return columns{}, false
}

// cell is one cell of a row, or the part of it that is on one line.
type cell struct {
	raw  []byte
	kind valueKind
	// end is the index of the separator after it, or the end of the line.
	end int
	// open says that it goes on in the next line.
	open bool
}

// scanCell reads the cell at b[i]. Quoted says that its opening quote was on an earlier line. A row is read as its
// lines arrive, which encoding/csv cannot do.
func scanCell(b []byte, i int, separator byte, quoted bool) cell {
	if separator == ' ' {
		i = skipSpaces(b, i)
		end := skipToken(b, i)
		return cell{raw: b[i:end], end: end}
	}
	for !quoted && peek(b, i) == ' ' {
		i++
	}
	if !quoted && peek(b, i) != '"' {
		end := indexFrom(b, i, separator)
		return cell{raw: trimRight(b[i:end]), end: end}
	}
	if !quoted {
		i++
	}
	found := cell{}
	quote := indexFrom(b, i, '"')
	for peek(b, quote+1) == '"' {
		found.kind, quote = doubledValue, indexFrom(b, quote+2, '"')
	}
	found.raw, found.end, found.open = b[i:quote], indexFrom(b, quote, separator), quote == len(b)
	return found
}

// indexFrom returns the index of the first c from b[i] on, or the end.
func indexFrom(b []byte, i int, c byte) int {
	if at := bytes.IndexByte(b[i:], c); at >= 0 {
		return i + at
	}
	return len(b)
}
