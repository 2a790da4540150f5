package web

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// sentence makes one of an error's message.
func sentence(text string) string { return phrase.FullStop(render.Capital(text)) }

// span is a stretch of prose, of what stood between backticks, or an instant, which the script gives in the reader's zone.
type span struct {
	Text string
	Code bool
	At   time.Time
}

// stamp matches what [phrase.Stamp] writes, with or without its seconds.
var stamp = lazy.MustCompile(`(\d{4}-\d\d-\d\d) (\d\d:\d\d)(:\d\d)? UTC\b`)

// pairedBackticks matches a text whose backticks all close what they open. A log's may not, as in `this' and `that'.
var pairedBackticks = lazy.MustCompile("^[^`]*(?:`[^`]*[^` ]`\\B[^`]*)*$")

func spans(text string) (list []span) {
	parts := strings.Split(text, "`")
	if len(parts) > 1 && !pairedBackticks.MatchString(text) {
		parts = []string{text}
	}
	for i, part := range parts {
		for i%2 == 0 && strings.Contains(part, " UTC") {
			found := stamp.FindStringSubmatch(part)
			if found == nil {
				break
			}
			at, _ := time.Parse(time.DateTime, (found[1] + " " + found[2] + found[3] + ":00")[:len(time.DateTime)]) // or it stays text
			before, after, _ := strings.Cut(part, found[0])
			list = append(list, span{Text: before}, span{Text: found[0], At: at})
			part = after
		}
		list = append(list, span{Text: part, Code: i%2 == 1})
	}
	return list
}

// indented is a line of code in two parts, so that where it wraps it goes on below its first word.
type indented struct{ Lead, Rest string }

// indent splits a line after its first skip bytes and the blanks that follow them.
func indent(skip int, line string) indented {
	rest := strings.TrimLeft(line[min(skip, len(line)):], " \t")
	return indented{line[:len(line)-len(rest)], rest}
}
