// Package record takes a log's lines apart: who wrote each, when, at what level, and what it says.
package record

import "time"

// Level is how bad a record says that it is. A greater one is worse.
type Level uint8

// The levels. Every spelling maps to one of them.
const (
	// None means that the record names no level.
	None Level = iota
	// Routine is trace, debug, info and notice.
	Routine
	Warning
	Error
	// Fatal is anything worse than an error.
	Fatal
)

// Record is one line as the program wrote it, out of any wrapper such as Docker's or the journal's. Its slices are
// valid until the next line is parsed.
type Record struct {
	// Time is the program's own, or else the wrapper's, which also wins if only it names a zone. It is in UTC, and zero
	// if neither gives one.
	Time  time.Time
	Level Level
	// Inferred says that Level comes from failure words, because the line names none or too mild a one.
	Inferred bool
	// Text is the program's whole line without colour codes. Leading white space is kept.
	Text []byte
	// Message is what the line says: Text after its time and level, or a structured record's message and error.
	Message []byte
	// Headed says that the program itself opened the line with a time or a level, or wrote it as a structured record. A
	// line of a stack trace is not headed, whatever its wrapper adds.
	Headed bool
	// Stack is a structured record's stack trace or exception, decoded, with its line breaks.
	Stack []byte
	// Program is the writer's name where the wrapper gives one, such as "sshd" or "kernel".
	Program []byte
	// Stream is equal for lines from one process and output stream, as far as the wrapper tells.
	Stream uint64
	// Form, if it is not nil, is shared with earlier records that differ only in their digits, Time, Level and Stream.
	Form *Form
}
