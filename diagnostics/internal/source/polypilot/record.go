package polypilot

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	// stampShape starts every record: 0 is a digit, and the user's culture may write : as a full stop.
	stampShape = "0000-00-00 00:00:00.000 "
	// maxMessageBytes is how much of a record's first line is classified.
	maxMessageBytes = 4096
	maxTagBytes     = 40
	// maxQuotes bounds the apostrophes tried as the end of one name.
	maxQuotes = 16
	// buddhistEra is how far the Thai calendar's years are ahead.
	buddhistEra = 543
)

// signature matches the start of a message that only PolyPilot writes.
var signature = lazy.MustCompile(`^(\[(EVT|IDLE|COMPLETE|SEND|RECONNECT|WATCHDOG|ABORT|ZERO-IDLE|RESUME|PERMISSION|DISPATCH)[A-Z-]*\] (session=|Worker )?'` +
	`|\[KEEPALIVE\] (Ping sent to headless|Ping failed|Process was suspended|Loop exited)|\[HEALTH\] .* after resume/wake` +
	`|\[RECONNECT\] .*([Ss]ibling|Session ID changed)|\[RESUME-CHECK\] events\.jsonl|\[(UI-ERR|WATCHDOG-CRASH|SERVER-RECOVERY)\] ` +
	`|\[ERROR\] '.*IsProcessing|Session '.*' watchdog: )`)

// IsLog reports whether a sample of a file is from event-diagnostics.log: it holds a message that only the app writes,
// and at least half of its records pass the app's filter for that file.
func IsLog(sample []byte) bool {
	records, tagged, signed := 0, 0, false
	for line := range bytes.Lines(bytes.TrimPrefix(sample, byteOrderMark)) {
		if !stamped(line) {
			continue
		}
		message := line[len(stampShape):]
		records++
		signed = signed || signature.Match(message)
		tag, rest := cutTag(string(message))
		if tag != "" && vocabulary[tag] != nil || strings.Contains(rest, "watchdog") || strings.Contains(rest, "Failed to") || signature.Match(message) {
			tagged++
		}
	}
	return signed && 2*tagged >= records
}

func stamped(line []byte) bool {
	if len(line) < len(stampShape) {
		return false
	}
	for i, want := range []byte(stampShape) {
		c := line[i]
		if fits := c == want || want == '0' && '0' <= c && c <= '9' || want == ':' && c == '.'; !fits {
			return false
		}
	}
	return true
}

// stamp returns the time, in UTC, that a line starts with. A date in a calendar other than the Gregorian or the Thai
// is replaced by the last day on which the file could have been written at that time of day.
func stamp(line []byte, modified time.Time) (time.Time, bool) {
	if !stamped(line) {
		return time.Time{}, false
	}
	number := func(from, to int) (n int) {
		for _, digit := range line[from:to] {
			n = n*10 + int(digit-'0')
		}
		return n
	}
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, number(11, 13), number(14, 16), number(17, 19), number(20, 23)*1e6, time.UTC)
	}
	year := number(0, 4)
	if year > maxYear {
		year -= buddhistEra
	}
	if year >= 1970 && year <= maxYear {
		return on(year, time.Month(number(5, 7)), number(8, 10)), true
	}
	at := on(modified.UTC().Date())
	if at.After(modified.Add(clockSlack)) {
		at = at.AddDate(0, 0, -1)
	}
	return at, true
}

// message is the first line of a record, after its time.
type message struct {
	tag string
	// text follows the tag, and a name that stands straight after it.
	text string
	// fixed is the message with every quoted value emptied, so that no name can pass for the app's own words.
	fixed  string
	quoted []string
}

func cutTag(text string) (tag, rest string) {
	end := strings.IndexByte(text, ']')
	if !strings.HasPrefix(text, "[") || end < 0 || end > maxTagBytes {
		return "", text
	}
	return text[1:end], strings.TrimPrefix(text[end+1:], " ")
}

func parseMessage(text string, roster *Roster) message {
	var m message
	m.tag, m.text = cutTag(text)
	var fixed strings.Builder
	for rest := m.text; ; {
		open, length := opening(rest), -1
		if open >= 0 {
			length = closing(rest[open+1:], m.tag, roster)
		}
		if length < 0 {
			m.fixed = fixed.String() + rest
			return m
		}
		fixed.WriteString(rest[:open] + "''")
		m.quoted = append(m.quoted, rest[open+1:open+1+length])
		rest = rest[open+length+2:]
		if open == 0 && len(m.quoted) == 1 {
			m.text = strings.TrimSpace(rest)
		}
	}
}

// opening returns the index of the first apostrophe that opens a quoted value, or -1.
func opening(text string) int {
	for i := range len(text) {
		if text[i] == '\'' && (i == 0 || strings.IndexByte(" =(", text[i-1]) >= 0) {
			return i
		}
	}
	return -1
}

// closing returns the length of the quoted value that text starts with, or -1. Names are not escaped, so it takes
// the longest that the roster knows, else the longest that the app's own words follow, else the shortest.
func closing(text, tag string, roster *Roster) int {
	var ends []int
	for i := 0; i < len(text) && len(ends) < maxQuotes; i++ {
		if text[i] == '\'' && (i+1 == len(text) || strings.IndexByte(" :,.;)", text[i+1]) >= 0) {
			ends = append(ends, i)
		}
	}
	if len(ends) == 0 {
		return -1
	}
	if len(ends) == 1 {
		return ends[0]
	}
	for _, end := range slices.Backward(ends) {
		if len(roster.named(nameKey(text[:end]))) > 0 {
			return end
		}
	}
	length := ends[0]
	for _, end := range ends {
		if opening(text[:end]) >= 0 {
			break // The next quoted value has begun.
		}
		if startsPhrase(tag, strings.TrimPrefix(text[end+1:], " ")) {
			length = end
		}
	}
	return length
}
