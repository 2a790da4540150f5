// Package phrase builds the small pieces of English that every view uses: counts, ages and lists.
// A piece with nothing to say is the empty string, which the functions that join pieces leave out.
package phrase

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Line returns watched text as one line, so that it cannot pose as a line of the report.
func Line(text redact.Text) string { return text.OneLine().String() }

// Sentence is [Line] with a full stop at the end, if it has none.
func Sentence(text redact.Text) string { return FullStop(Line(text)) }

// FullStop ends text with a full stop, unless it is empty or already ends a sentence.
func FullStop(text string) string {
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".!?") {
		return text
	}
	return text + "."
}

// Number writes "1,200".
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count writes "1 file" or "1,200 files".
func Count[N int | int64](n N, noun string) string { return Plural(n, noun, noun+"s") }

// Plural writes n and then one or many, as in "1 fix awaits" and "2 fixes await".
func Plural[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// IfAny is [Count] followed by rest, or nothing unless n is positive.
func IfAny[N int | int64](n N, noun, rest string) string {
	if n <= 0 {
		return ""
	}
	return Count(n, noun) + rest
}

// If returns text if the condition holds, and else nothing.
func If(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

// Around puts before and after around text, unless it is empty.
func Around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// NonEmpty returns the parts that are not empty, in the slice that it was given.
func NonEmpty(parts ...string) []string {
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(NonEmpty(parts...), separator)
}

// Brackets lists the parts that are not empty in brackets, if there are any.
func Brackets(parts ...string) string { return Around("(", Join(", ", parts...), ")") }

// Stamp writes an instant in UTC.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

const (
	day   = 24 * time.Hour
	year  = 365 * day
	month = year / 12
)

// Age writes the time from then to now as "now", "12m", "3h", "4d", "5mo" or "2y", or nothing if then is unknown.
func Age(now, then time.Time) string {
	switch d := now.Sub(then); {
	case then.IsZero():
		return ""
	case d < time.Minute:
		return "now"
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d < 3*month:
		return fmt.Sprintf("%dd", d/day)
	case d < 2*year:
		return fmt.Sprintf("%dmo", d/month)
	default:
		return fmt.Sprintf("%dy", d/year)
	}
}

// Ago is [Age] for a sentence: "just now", "12m ago" or "5 months ago".
func Ago(now, then time.Time) string {
	switch d := now.Sub(then); {
	case then.IsZero():
		return ""
	case d <= -time.Minute: // a clock or a time zone is off, and an age would mislead
		return "at " + Stamp(then)
	case d < time.Minute:
		return "just now"
	case d >= 2*year:
		return Count(int(d/year), "year") + " ago"
	case d >= 3*month:
		return Count(int(d/month), "month") + " ago"
	}
	return Age(now, then) + " ago"
}

// Moment writes an instant with its age, or nothing if it is unknown.
func Moment(now, t time.Time) string {
	switch {
	case t.IsZero():
		return ""
	case t.After(now):
		return Stamp(t)
	}
	return Stamp(t) + " (" + Ago(now, t) + ")"
}

// Rounded writes a count in about three digits, such as "53k" or "1.3M", or nothing if it is 0.
func Rounded(n int64) string {
	switch {
	case n < 1000:
		return If(n != 0, Number(n))
	case n < 1_000_000:
		return fmt.Sprintf("%dk", n/1000)
	case n < 1_000_000_000:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
	return fmt.Sprintf("%.1fB", float64(n)/1e9)
}
