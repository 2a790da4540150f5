package record

import (
	"cmp"
	"time"
)

const (
	// earliestTime is the start of 1990. An earlier time is an unset clock or no time at all.
	earliestTime = 631152000
	// clockSlack is how far a line's time may run ahead of the file's, through a wrong zone or clock.
	clockSlack = 2 * 24 * time.Hour
)

// order is whether the day or the month comes first in a log's dates.
type order uint8

const (
	unknownOrder order = iota
	monthFirst
	dayFirst
)

// date is a day as written. Its year is 0 if none was.
type date struct{ year, month, day int }

// valid takes a missing year for a leap year.
func (d date) valid() bool {
	if d.month < 1 || d.month > 12 || d.day < 1 {
		return false
	}
	return d.day <= 28 || d.day <= time.Date(cmp.Or(d.year, 2000), time.Month(d.month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func (d date) at(hour, minute int, zone *time.Location) int64 {
	return time.Date(d.year, time.Month(d.month), d.day, hour, minute, 0, 0, zone).Unix()
}

// calendar turns written times into instants.
type calendar struct {
	// Order is what a date with a day above 12 has proved.
	Order order `json:"order,omitempty"`
	// Guessed says that a date could be read both ways.
	Guessed bool `json:"guessed,omitempty"`

	zone     *time.Location
	dayFirst bool
	// horizon is the newest time that a guessed year may give, and latest the newest that is believed at all.
	horizon, latest int64
	year            int
	// recent holds the last minute seen outside and inside a wrapper.
	recent [2]minute
	// probed is the line whose form is being learned, or nil, and probes are the searches for a time in it.
	probed []byte
	probes []probe
}

func (c *calendar) begin(options Options, modified time.Time) {
	if modified.Unix() < earliestTime {
		modified = time.Now()
	}
	c.zone, c.dayFirst, c.recent = cmp.Or(options.Zone, time.Local), options.DayFirst, [2]minute{}
	c.horizon, c.latest = modified.Add(clockSlack).Unix(), modified.AddDate(1, 0, 0).Unix()
	c.year = modified.Add(clockSlack).Year()
}

// believed returns the time, or 0 if it is absurd.
func (c *calendar) believed(unix int64) int64 {
	if unix < earliestTime || unix > c.latest {
		return 0
	}
	return unix
}

// withYear gives a date that lacks one the last year in which it is not in the future.
func (c *calendar) withYear(d date) date {
	if d.year == 0 {
		for d.year = c.year; !d.valid() || d.at(0, 0, time.UTC) > c.horizon; {
			d.year--
		}
	}
	return d
}

// fullYear widens a year of two digits.
func fullYear(year int) int {
	if year < 90 {
		return 2000 + year
	}
	return 1900 + year
}

// ordered reads a day and a month whose order is not plain from their spelling. With dots and a year, the day comes
// first everywhere.
func (c *calendar) ordered(a, b, year int, separator byte) (d date, proved order, guessed bool) {
	switch {
	case a > 12:
		return date{year, b, a}, dayFirst, false
	case b > 12:
		return date{year, a, b}, monthFirst, false
	case c.dayFirst || c.Order == dayFirst || c.Order == unknownOrder && separator == '.' && year != 0:
		return date{year, b, a}, unknownOrder, false
	}
	return date{year, a, b}, unknownOrder, a != b && c.Order == unknownOrder
}

// yearLeads decides between 26/12/20 and 20/12/26: the reading that is nearest to the file's own time is right.
func (c *calendar) yearLeads(leading, trailing date) bool {
	if !leading.valid() || !trailing.valid() {
		return leading.valid()
	}
	first, last := leading.at(0, 0, time.UTC), trailing.at(0, 0, time.UTC)
	return first <= c.horizon && (first > last || last > c.horizon)
}

// monthNamed returns the month that a word or its first three letters name, or 0.
func monthNamed(word []byte) int {
	if len(word) < 3 {
		return 0
	}
	const names = "janfebmaraprmayjunjulaugsepoctnovdec"
	a, b, c := word[0]|0x20, word[1]|0x20, word[2]|0x20
	for i := 0; i < len(names); i += 3 {
		if names[i] == a && names[i+1] == b && names[i+2] == c && abbreviates(word, time.Month(i/3+1).String()) {
			return i/3 + 1
		}
	}
	return 0
}

func isWeekday(word []byte) bool {
	for day := range time.Weekday(7) {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

func abbreviates(word []byte, name string) bool {
	if len(word) < 3 || len(word) > len(name) {
		return false
	}
	for i, c := range word {
		if c|0x20 != name[i]|0x20 {
			return false
		}
	}
	return true
}

// zoneNamed returns the offset of a zone's abbreviation in minutes. One that several zones share is not exact, and is
// taken for the source's own zone.
func zoneNamed(word []byte) (offset int, exact, ok bool) {
	var buffer wordBuffer
	switch string(buffer.lower(word)) {
	case "z", "utc", "gmt":
		return 0, true, true
	case "cet":
		return 60, true, true
	case "cest", "eet", "sast":
		return 120, true, true
	case "eest", "msk":
		return 180, true, true
	case "hkt", "sgt", "awst":
		return 480, true, true
	case "jst", "kst":
		return 540, true, true
	case "aest":
		return 600, true, true
	case "aedt":
		return 660, true, true
	case "nzst":
		return 720, true, true
	case "nzdt":
		return 780, true, true
	case "edt":
		return -240, true, true
	case "est":
		return -300, true, true
	case "mdt":
		return -360, true, true
	case "mst", "pdt":
		return -420, true, true
	case "pst":
		return -480, true, true
	case "cst", "cdt", "ist", "bst", "ast":
		return 0, false, true
	}
	return 0, false, false
}
