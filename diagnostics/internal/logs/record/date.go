package record

import "cmp"

// writtenDate is a date at the start of some text.
type writtenDate struct {
	date
	// end is 0 if there is no date.
	end int
	// compact is a date with no separators, whose time may have none either.
	compact bool
	// proved and guessed are what the date shows of the log's order. They count only if a time follows.
	proved  order
	guessed bool
}

// scanDate reads a date with the year first or last or missing, the month as a number or an English name, and an
// optional weekday.
func (c *calendar) scanDate(b []byte) writtenDate {
	i := 0
	if end := skipLetters(b, 0); end > 0 {
		if month := monthNamed(b[:end]); month > 0 {
			return afterMonth(b, end, month)
		}
		if !isWeekday(b[:end]) {
			return writtenDate{}
		}
		i = skipDateGap(b, end)
		if end = skipLetters(b, i); end > i {
			return afterMonth(b, end, monthNamed(b[i:end]))
		}
	}
	first, end := number(b, i)
	switch digits := end - i; digits {
	case 8:
		return writtenDate{date: date{first / 10000, first / 100 % 100, first % 100}, end: end, compact: true}
	case 6:
		return writtenDate{date: date{fullYear(first / 10000), first / 100 % 100, first % 100}, end: end, compact: true}
	case 1, 2, 4:
		name := skipDateGap(b, skipOrdinal(b, end))
		if nameEnd := skipLetters(b, name); nameEnd > name {
			return aroundMonth(b, nameEnd, monthNamed(b[name:nameEnd]), first, digits == 4)
		}
		return c.numericDate(b, end, first, digits == 4)
	}
	return writtenDate{}
}

func isDateSeparator(c byte) bool { return c == '-' || c == '/' || c == '.' }

func skipDateGap(b []byte, i int) int {
	if c := peek(b, i); isDateSeparator(c) || c == ',' {
		i++
	}
	return skipSpaces(b, i)
}

func skipOrdinal(b []byte, i int) int {
	if has(b, i, "th") || has(b, i, "st") || has(b, i, "nd") || has(b, i, "rd") {
		return i + 2
	}
	return i
}

// afterMonth reads the rest of "Dec 20" or "December 20, 2026".
func afterMonth(b []byte, i, month int) writtenDate {
	i = skipDateGap(b, i)
	day, end := number(b, i)
	if end-i > 2 {
		return writtenDate{}
	}
	return thenYear(b, skipOrdinal(b, end), date{0, month, day})
}

// aroundMonth reads the rest of "20 Dec", "20/Dec/2026" or "2026-Dec-20".
func aroundMonth(b []byte, i, month, first int, yearFirst bool) writtenDate {
	if !yearFirst {
		return thenYear(b, i, date{0, month, first})
	}
	day, end := number(b, skipDateGap(b, i))
	return writtenDate{date: date{first, month, day}, end: end}
}

func thenYear(b []byte, i int, d date) writtenDate {
	start := skipDateGap(b, i)
	switch year, end := number(b, start); {
	case end-start == 4:
		d.year, i = year, end
	case end-start == 2 && peek(b, end) == ' ':
		d.year, i = fullYear(year), end
	}
	return writtenDate{date: d, end: i}
}

// numericDate reads the rest of a date of two or three numbers, of which the first ends at i.
func (c *calendar) numericDate(b []byte, i, first int, yearFirst bool) (w writtenDate) {
	separator := peek(b, i)
	if !isDateSeparator(separator) {
		return w
	}
	second, end := number(b, i+1)
	if end == i+1 || end > i+3 {
		return w
	}
	third, digits := 0, 0
	if w.end = end; peek(b, end) == separator {
		third, w.end = number(b, end+1)
		digits = w.end - end - 1
	}
	switch {
	case yearFirst && digits <= 2:
		w.date = date{cmp.Or(first, 1), second, third}
	case yearFirst:
	case digits == 2:
		w.date, w.proved, w.guessed = c.ordered(first, second, fullYear(third), separator)
		if leading := (date{fullYear(first), second, third}); c.yearLeads(leading, w.date) {
			return writtenDate{date: leading, end: w.end}
		}
	case digits == 0 && separator == '-' && first <= 12 && !c.dayFirst && c.Order != dayFirst:
		w.date = date{0, first, second} // An ISO date without its year, as logcat writes it.
	case digits == 0 || digits == 4:
		w.date, w.proved, w.guessed = c.ordered(first, second, third, separator)
	}
	return w
}
