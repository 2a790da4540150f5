package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// flat returns text as one line, so that it cannot pose as a line of the report.
func flat(text redact.Text) string { return text.OneLine().String() }

// counted writes "1 file" or "1,200 files".
func counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(int64(n)) + " " + noun + "s"
}

// ago writes how long before now something happened, or nothing if its time is unknown.
func ago(now, then time.Time) string {
	switch d := now.Sub(then); {
	case then.IsZero():
		return ""
	case d <= -time.Minute: // a clock or a time zone is off, and an age would mislead
		return "at " + stamp(then)
	case d < time.Minute:
		return "just now"
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/(24*time.Hour))
	}
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// filled returns the parts that are not empty.
func filled(parts ...string) []string {
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func joined(separator string, parts ...string) string {
	return strings.Join(filled(parts...), separator)
}

// bracketed lists the parts that are not empty in brackets, if there are any.
func bracketed(parts ...string) string {
	if list := joined(", ", parts...); list != "" {
		return "(" + list + ")"
	}
	return ""
}

// sentence ends text with a full stop, if it has none.
func sentence(text string) string {
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".!?") {
		return text
	}
	return text + "."
}

// place names where evidence stands, in the form that editors open.
func place(e finding.Evidence) string {
	switch {
	case e.Line > 0:
		return fmt.Sprintf("%s:%d", flat(e.Path), e.Line)
	case e.Offset > 0:
		return fmt.Sprintf("%s, byte %d", flat(e.Path), e.Offset)
	}
	return flat(e.Path)
}

func frame(l finding.Location) string {
	file := flat(l.File)
	if file != "" && l.Line > 0 {
		file = fmt.Sprintf("%s:%d", file, l.Line)
	}
	return joined(" at ", flat(l.Function), file)
}

// credit says whose explanation follows.
func credit(a *report.Analysis) string {
	return fmt.Sprintf("Model (%s)", joined(", ", flat(a.Model), a.Confidence+" confidence"))
}

// compact writes a count of tokens in about three digits.
func compact(n int64) string {
	switch {
	case n == 0: // some transcripts record none
		return "-"
	case n < 1000:
		return strconv.FormatInt(n, 10)
	case n < 1_000_000:
		return fmt.Sprintf("%dk", n/1000)
	case n < 1_000_000_000:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
	return fmt.Sprintf("%.1fB", float64(n)/1e9)
}
