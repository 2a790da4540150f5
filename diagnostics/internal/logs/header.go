package logs

import (
	"regexp"
	"strings"
	"time"
)

type level uint8

const (
	noLevel level = iota
	routineLevel
	errorLevel
)

// headerBytes is how far into a line its time and level are looked for.
const headerBytes = 120

var (
	timestamp = regexp.MustCompile(`^\W{0,12}(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(Z|[+-]\d\d:?\d\d)?`)
	levelWord = regexp.MustCompile(`(?i)(?:^|[\s\[<(=|]|\dm)(?:(trace|debug|dbg|info|inf|notice|warn|warning|wrn)|error|err|fatal|ftl|critical|crit|severe|alert|emerg|panic)(?:$|[\s\]>):|\x1b])`)
)

// header is what opens a log record.
type header struct {
	at    time.Time
	level level
	// message is where the text after the level starts.
	message int
}

// parseHeader takes the first level word for the line's level. In lower case it counts only after a time or at the
// start, since it is also a word of ordinary prose.
func parseHeader(text []byte) header {
	var h header
	start := string(text[:min(len(text), headerBytes)])
	if m := timestamp.FindStringSubmatch(start); m != nil {
		stamp, zone := m[1]+"-"+m[2]+"-"+m[3]+"T"+m[4]+"."+m[5]+"0", strings.ReplaceAll(m[6], ":", "")
		if zone == "" {
			h.at, _ = time.ParseInLocation("2006-01-02T15:04:05", stamp, time.Local)
		} else {
			h.at, _ = time.Parse("2006-01-02T15:04:05Z0700", stamp+zone)
		}
	}
	m := levelWord.FindStringSubmatchIndex(start)
	if m == nil {
		return h
	}
	if word := start[m[0]:m[1]]; h.at.IsZero() && m[0] > 0 && word != strings.ToUpper(word) && !strings.ContainsAny(word, "[=\x1b") {
		return h
	}
	if h.level, h.message = errorLevel, m[1]; m[2] >= 0 {
		h.level = routineLevel
	}
	return h
}
