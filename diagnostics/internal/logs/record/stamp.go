package record

import (
	"cmp"
	"time"
)

// stamp is a time at the start of some text.
type stamp struct {
	// size is how many bytes it takes, and 0 if there is none.
	size int
	// unix is 0 if the time is absurd or has no date.
	unix  int64
	nanos int
	// zoned says that the instant does not depend on the source's zone, and offset that the zone is written in digits.
	zoned, offset bool
	// yearless is syslog's kind of date, and twelveHour a time with AM or PM.
	yearless, twelveHour bool
	// probe is as in lineState.
	probe uint8
}

// minute is a time as far as its minutes. Most lines start like the one before, so its text is kept and compared.
type minute struct {
	text [40]byte
	size int
	date
	yearless     bool
	hour, minute int
	// separator stands before the seconds. It is 0 in a compact time.
	separator byte
	// utc and local are the minute's start if it is read in UTC and in the source's zone.
	utc, local int64
}

// scan reads the time that b starts with, if any. Depth says how many wrappers are around b.
func (c *calendar) scan(b []byte, depth uint8, at *stamp) {
	c.read(b, depth, at)
	if c.probed != nil && mayStartTime(b) {
		c.probes = append(c.probes, probe{spanOf(b, c.probed), depth, at.outline()})
		at.probe = uint8(len(c.probes))
	}
}

// read is scan without the note of it.
func (c *calendar) read(b []byte, depth uint8, at *stamp) {
	*at = stamp{}
	m := &c.recent[min(depth, 1)]
	if m.size == 0 || len(b) < m.size || string(b[:m.size]) != string(m.text[:m.size]) || m.separator != 0 && isDigit(peek(b, m.size)) {
		if !mayStartTime(b) {
			return
		}
		if !c.scanMinute(b, m) {
			c.scanDateless(b, at)
			return
		}
	}
	c.scanRest(b, m, at)
}

// mayStartTime turns most words away: a time starts with a digit, or with three letters of a month or a weekday.
func mayStartTime(b []byte) bool {
	if len(b) < 7 {
		return false
	}
	return isDigit(b[0]) || dateWords[b[0]&31][b[1]&31]>>(b[2]&31)&1 != 0
}

var dateWords = func() (set [32][32]uint32) {
	const names = "janfebmaraprmayjunjulaugsepoctnovdecmontuewedthufrisatsun"
	for i := 0; i < len(names); i += 3 {
		set[names[i]&31][names[i+1]&31] |= 1 << (names[i+2] & 31)
	}
	return set
}()

// scanMinute reads a date, an hour and a minute. It changes m only if it finds them.
func (c *calendar) scanMinute(b []byte, m *minute) bool {
	written := c.scanDate(b)
	if written.end == 0 || !written.valid() {
		return false
	}
	start := skipToClock(b, written.end)
	hour, end := number(b, start)
	mins, separator := 0, peek(b, end)
	switch digits := end - start; {
	case digits == 6 && written.compact:
		hour, mins, end, separator = hour/10000, hour/100%100, end-2, 0
	case digits != 1 && digits != 2:
		return false
	case separator == ':' || (separator == '.' || separator == '-') && peek(b, end+3) == separator:
		start = end + 1
		if mins, end = number(b, start); end == start || end > start+2 {
			return false
		}
	default:
		return false
	}
	if hour > 23 || mins > 59 || end > len(m.text) {
		return false
	}
	c.Order, c.Guessed = cmp.Or(written.proved, c.Order), c.Guessed || written.guessed
	m.size, m.date, m.yearless = copy(m.text[:], b[:end]), c.withYear(written.date), written.year == 0
	m.hour, m.minute, m.separator = hour, mins, separator
	m.utc, m.local = m.at(hour, mins, time.UTC), m.at(hour, mins, c.zone)
	return true
}

// skipToClock passes what stands between a date and its time.
func skipToClock(b []byte, i int) int {
	switch peek(b, i) {
	case 'T', 't', '_', '-', ':', ',', ';', '|', '@':
		i++
	}
	i = skipSpaces(b, i)
	if has(b, i, "at ") || has(b, i, "- ") || has(b, i, "| ") {
		i = skipSpaces(b, i+2)
	}
	return i
}

// scanRest reads what follows the minutes: seconds, a fraction, AM or PM, a zone, and the year of C's ctime.
func (c *calendar) scanRest(b []byte, m *minute, at *stamp) {
	i, seconds := m.size, 0
	switch {
	case m.separator == 0:
		seconds, i = number(b, i)
		at.nanos, i = fraction(b, i)
	case peek(b, i) == m.separator && isDigit(peek(b, i+1)):
		seconds, i = number(b, i+1)
		at.nanos, i = fraction(b, i)
	}
	if seconds < 0 || seconds > 60 {
		return
	}
	if next := peek(b, i+1); peek(b, i) == ' ' && isLetter(next) && afterTime[next&31]>>(peek(b, i+2)&31)&1 == 0 {
		at.size, at.unix, at.yearless = i, c.believed(m.local+int64(seconds)), m.yearless
		return
	}
	hour, year := m.hour, m.year
	if end, afternoon := meridiem(b, i); end > i && hour <= 12 {
		i, hour, at.twelveHour = end, hour%12+afternoon, true
	}
	offset, i := scanZone(b, i, at)
	if at.yearless = m.yearless; m.yearless && isDigit(peek(b, i+1)) && b[i] == ' ' && isLetter(b[0]) {
		if written, end := number(b, i+1); end == i+5 && written >= 1970 && written <= c.year+1 {
			i, year, at.yearless = end, written, false
		}
	}
	utc, local := m.utc, m.local
	if hour != m.hour || year != m.year {
		d := date{year, m.month, m.day}
		utc, local = d.at(hour, m.minute, time.UTC), d.at(hour, m.minute, c.zone)
	}
	if at.zoned {
		local = utc - int64(offset)*60
	}
	at.size, at.unix = i, c.believed(local+int64(seconds))
}

// afterTime has a bit for the first two bytes of each word that may belong to a time: AM, PM and the zones' names.
var afterTime = pairSet("ampma.p.z utgmceeesamshksgawjsksaenzedesmdpdpscscdisbsas")

// fraction reads the part of a second. After a colon it is a count of milliseconds, which may lack its zeros.
func fraction(b []byte, i int) (nanos, end int) {
	mark := peek(b, i)
	if mark != '.' && mark != ',' && mark != ':' || !isDigit(peek(b, i+1)) {
		return 0, i
	}
	end = skipDigits(b, i+1)
	digits := min(end-i-1, 9)
	nanos, _ = number(b[:i+1+digits], i+1)
	if mark == ':' {
		digits = max(digits, 3)
	}
	return nanos * nanosPerUnit[digits], end
}

var nanosPerUnit = [10]int{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// meridiem reads AM or PM, and returns the hours that it adds.
func meridiem(b []byte, i int) (end, hours int) {
	j := i
	if peek(b, j) == ' ' {
		j++
	} else if has(b, j, "\u202f") { // Java 20 and later put a narrow space here.
		j += len("\u202f")
	}
	half := peek(b, j) | 0x20
	switch {
	case half != 'a' && half != 'p':
		return i, 0
	case peek(b, j+1)|0x20 == 'm' && !isWord(peek(b, j+2)):
		j += 2
	case has(b, j+1, ".m."):
		j += 4
	default:
		return i, 0
	}
	if half == 'p' {
		hours = 12
	}
	return j, hours
}

// scanZone reads a zone as a name, an offset or both, and returns the offset in minutes.
func scanZone(b []byte, i int, at *stamp) (offset, end int) {
	if peek(b, i) == 'Z' && !isLetter(peek(b, i+1)) {
		at.zoned = true
		return 0, i + 1
	}
	offset, end = scanOffset(b, i)
	at.offset = end > i
	at.zoned = at.offset
	name := end
	if peek(b, name) == ' ' {
		name++
	}
	if c := peek(b, name); !isUpper(c) && (c != 'z' || name > end) && !has(b, name, "utc") {
		return offset, end
	}
	nameEnd := skipLetters(b, name)
	named, exact, ok := zoneNamed(b[name:nameEnd])
	if !ok || isWord(peek(b, nameEnd)) {
		return offset, end
	}
	if at.offset {
		return offset, nameEnd
	}
	at.zoned = exact
	offset, end = scanOffset(b, nameEnd)
	if end == nameEnd && peek(b, end) == '-' && isLetter(peek(b, end+1)) { // A host's name, such as EST-web.
		at.zoned = false
		return 0, i
	}
	return named + offset, end
}

func scanOffset(b []byte, i int) (offset, end int) {
	j := i
	if peek(b, j) == ' ' {
		j++
	}
	sign := peek(b, j)
	if sign != '+' && sign != '-' {
		return 0, i
	}
	hours, end := number(b, j+1)
	mins := 0
	switch digits := end - j - 1; {
	case digits == 4:
		hours, mins = hours/100, hours%100
	case digits != 2:
		return 0, i
	case peek(b, end) == ':' && skipDigits(b, end+1) == end+3:
		mins, end = number(b, end+1)
	}
	if hours > 14 || mins > 59 || mins%15 != 0 || isLetter(peek(b, end)) {
		return 0, i
	}
	if sign == '-' {
		return -hours*60 - mins, end
	}
	return hours*60 + mins, end
}

// scanDateless reads a time of day alone, or a count of seconds, milliseconds, microseconds or nanoseconds since 1970.
func (c *calendar) scanDateless(b []byte, at *stamp) {
	end := skipDigits(b, 0)
	if end == 2 && peek(b, 2) == ':' && skipDigits(b, 3) == 5 && peek(b, 5) == ':' && skipDigits(b, 6) == 8 {
		if _, end = fraction(b, 8); !isWord(peek(b, end)) {
			at.size, _ = meridiem(b, end)
		}
		return
	}
	if end != 10 && end != 13 && end != 16 && end != 19 || isWord(peek(b, end)) {
		return
	}
	var seconds int64
	for _, digit := range b[:10] {
		seconds = seconds*10 + int64(digit-'0')
	}
	if c.believed(seconds) == 0 {
		return
	}
	nanos, _ := number(b, 10)
	nanos *= nanosPerUnit[end-10]
	if peek(b, end) == '.' {
		var part int
		part, end = fraction(b, end)
		nanos = cmp.Or(nanos, part)
	}
	*at = stamp{size: end, unix: seconds, nanos: nanos, zoned: true}
}
