package record

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxRowLines is how many lines one row may have. After that its quote is taken to be unclosed.
	maxRowLines = 1000
	// maxKeptCell is how much of a cell is kept while the rest of its row is awaited.
	maxKeptCell = 1 << 10
)

// table is the state of reading a log that has columns. A row whose quoted cell has line breaks is read line by line,
// and gives its record on the line that has its last known column. So a lost quote cannot hide the rows after it.
type table struct {
	Columns columns `json:"columns,omitzero"`
	// Lines counts the lines of a row that is not over, and Column is the one whose cell is open.
	Lines  int `json:"lines,omitempty"`
	Column int `json:"column,omitempty"`
	// Kept has, by column, the cells of that row's earlier lines, if it has not given its record yet.
	Kept []redact.Text `json:"kept,omitempty"`

	kept [][]byte
}

func (t *table) resume() {
	t.Columns.resolve()
	if t.kept == nil {
		for _, text := range t.Kept {
			t.kept = append(t.kept, []byte(text.String()))
		}
	}
}

func (t *table) save(r *redact.Redactor) {
	t.Kept = nil
	for _, text := range t.kept {
		t.Kept = append(t.Kept, r.Head(text, maxKeptCell))
	}
}

// learnColumns looks for a header at the start of the file, which may lie before where reading starts. A W3C log can
// change its fields further down, so those that are known stay.
func (p *Parser) learnColumns(sample []byte) {
	if p.Table.Columns.Separator == ' ' {
		return
	}
	count := 0
	for line := range bytes.Lines(sample) {
		if count == maxTitleLines || p.readColumns(trimRight(line), true) {
			return
		}
		count++
	}
}

// readColumns takes the columns from a header, or from a row of a format that needs none.
func (p *Parser) readColumns(line []byte, orRow bool) bool {
	if len(line) == 0 {
		return false
	}
	found, ok := headerColumns(line)
	if !ok && orRow {
		found, ok = p.headlessColumns(line)
	}
	if ok {
		p.Table.Columns = found
	}
	return ok
}

// mayBeTable spares the lines of other logs a call of byTable.
func (p *Parser) mayBeTable(line []byte) bool {
	return p.Table.Columns.Separator != 0 || p.Lines < maxTitleLines || peek(line, 0) == '#'
}

// byTable reads a header, a row, or a further line of a row.
func (p *Parser) byTable(line []byte) bool {
	t := &p.Table
	if p.pattern != nil {
		return false
	}
	p.rec.Text, p.rec.Message = line, line
	if t.Columns.Separator != 0 && !t.closesCell(line) && p.firstRowLine(line) {
		return true
	}
	if t.Lines > 0 && t.Lines < maxRowLines {
		p.laterRowLine(line)
		return true
	}
	t.Lines, t.kept = 0, nil
	if t.Columns.Separator == 0 && p.Lines >= maxTitleLines && !has(line, 0, "#Fields:") {
		return false
	}
	if p.readColumns(line, false) {
		p.line.settled = true
		return true
	}
	if t.Columns.Separator == 0 && p.readColumns(line, true) && p.firstRowLine(line) {
		return true
	}
	return t.Columns.Separator != 0 && p.opensRow(line)
}

// closesCell reports whether a cell is open, and the line's first quote cannot be the start of another.
func (t *table) closesCell(line []byte) bool {
	if t.Lines == 0 {
		return false
	}
	quote, separator := bytes.IndexByte(line, '"'), t.Columns.Separator
	return quote > 0 && line[quote-1] != separator || quote == 0 && peek(line, 1) == separator
}

// scanRow collects a line's cells from a column on. It returns the last column reached, and whether its cell is open.
func (p *Parser) scanRow(line []byte, column int, continued bool) (last int, open bool) {
	c := &p.Table.Columns
	for i := 0; ; column++ {
		next := scanCell(line, i, c.Separator, continued)
		if column < len(c.keys) && !continued && len(next.raw) > 0 {
			p.fields.put(c.keys[column], next.raw, next.kind)
		}
		if next.end == len(line) {
			return column, next.open
		}
		i, continued = next.end+1, false
	}
}

// firstRowLine reads a line that starts a row and has all its known columns, as nearly every row's does.
func (p *Parser) firstRowLine(line []byte) bool {
	t := &p.Table
	p.fields.present = 0
	last, open := p.scanRow(line, 0, false)
	if open && p.awaitsCells(last) || last == 0 || !p.isRow() {
		return false
	}
	t.Lines, t.Column, t.kept = 0, last, nil
	if open {
		t.Lines = 1
	}
	p.row()
	return true
}

// opensRow reads a line that ends in a quoted cell, with known columns still to come.
func (p *Parser) opensRow(line []byte) bool {
	t := &p.Table
	p.fields.present = 0
	last, open := p.scanRow(line, 0, false)
	if !open || last >= len(t.Columns.keys) {
		return false
	}
	t.Lines, t.Column, t.kept = 1, last, make([][]byte, len(t.Columns.keys))
	p.keepCells()
	p.line.settled = true
	return true
}

// laterRowLine reads a line that starts inside a quoted cell. It has no level of its own, but may be part of a trace.
func (p *Parser) laterRowLine(line []byte) {
	t := &p.Table
	p.fields.present = 0
	for column, text := range t.kept[:min(len(t.kept), len(t.Columns.keys))] {
		if len(text) > 0 {
			p.fields.put(t.Columns.keys[column], text, plainValue)
		}
	}
	last, open := p.scanRow(line, t.Column, true)
	t.Lines++
	if t.Column = last; !open {
		t.Lines = 0
	}
	switch {
	case t.kept == nil:
		p.line.settled = true
	case open && p.awaitsCells(last):
		p.keepCells()
		p.line.settled = true
	default:
		t.kept = nil
		p.row()
	}
}

// awaitsCells reports whether a time, a level or a message stands after this column.
func (p *Parser) awaitsCells(column int) bool {
	keys := p.Table.Columns.keys
	for _, k := range keys[min(column+1, len(keys)):] {
		if (k.field == timeField || k.field == levelField || k.field == messageField) && !p.fields.has(k.field) {
			return true
		}
	}
	return false
}

// keepCells copies the row's known cells for its next line.
func (p *Parser) keepCells() {
	t := &p.Table
	for column, k := range t.Columns.keys[:min(len(t.kept), len(t.Columns.keys))] {
		if k.field != noField && p.fields.has(k.field) && p.fields.values[k.field].rank == k.rank {
			t.kept[column] = bytes.Clone(p.value(k.field))
		}
	}
}

// isRow reports whether the cells hold what the header promises, which a title, a repeated header or a stray line does not.
func (p *Parser) isRow() bool {
	if p.Table.Columns.Separator == ' ' {
		return isStatus(p.value(statusField), 0) || string(p.value(statusField)) == "-"
	}
	if p.Table.Lines == 0 && levelOfValue(p.whole(p.value(levelField))) != None {
		return true
	}
	var at stamp
	written := p.value(timeField)
	if len(written) == 0 {
		written = p.value(dateField)
	}
	p.Dates.scan(written, 0, &at)
	if at.size == 0 && len(written) > 0 && p.Dates.scanDate(written).end == len(written) {
		return true
	}
	return at.size > 0 && (at.size == len(written) || p.Table.Lines == 0 && !p.Table.Columns.has(levelField)) ||
		!p.Table.Columns.has(timeField) && !p.Table.Columns.has(dateField) && levelOfValue(p.whole(p.value(levelField))) != None
}

// row makes the record of a row.
func (p *Parser) row() {
	c := &p.Table.Columns
	if date := p.value(dateField); len(date) > 0 {
		clock := p.value(timeField)
		if c.Separator == ' ' { // W3C's times are in UTC.
			clock = p.concat(clock, []byte("Z"))
		}
		if skipDigits(clock, 0) <= 2 && peek(clock, skipDigits(clock, 0)) == ':' || len(clock) == 0 {
			p.fields.put(key{field: timeField, rank: topRank}, p.concat(date, []byte(" "), clock), plainValue)
		}
	}
	if days := p.value(timeField); skipDigits(days, 0) == 5 {
		p.setSerialTime(days)
	}
	if c.Separator == ' ' {
		p.setKind(accessFormat)
		p.timeFromField()
		p.request(p.value(methodField), p.value(pathField), p.value(statusField))
		return
	}
	p.setKind(csvFormat)
	if program := p.value(programField); len(program) > 0 {
		p.setProgram(program)
	}
	if message := p.value(messageField); len(message) > 0 && !c.has(levelField) && !c.has(statusField) && !c.has(errorField) {
		p.timeFromField()
		p.inside(message) // An export of whole lines.
		return
	}
	if c.has(messageField) {
		p.rec.Message = nil // If that cell is empty, the other cells are no message.
	}
	p.structured(csvFormat)
	if p.rec.Time.IsZero() && p.fields.has(timeField) {
		p.Undated++
	}
}

// setSerialTime reads a spreadsheet's count of days since 30 December 1899.
func (p *Parser) setSerialTime(text []byte) {
	days, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return
	}
	at := time.Date(1899, 12, 30+int(days), 0, 0, int(math.Round(math.Mod(days, 1)*24*60*60)), 0, p.Dates.zone)
	p.setTime(&stamp{unix: p.Dates.believed(at.Unix())})
}
