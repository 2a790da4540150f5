package crash

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxMemoized bounds each map of a cache. A full one is emptied.
	maxMemoized = 4096
	// memoBytes is the longest text whose result is kept.
	memoBytes = 320
)

// cache is what spares a crash that comes again its cost. It is not saved.
type cache struct {
	redactor *redact.Redactor
	matches  map[matchKey][]string
	heads    map[headKey]redact.Text
	owned    map[[2]string]bool

	// moves is by a line's situation and form, and models and verdicts are by a trace's path.
	moves    memo.Table[effect]
	models   map[uint64]*trace
	verdicts map[uint64]*verdict
	// spare holds the sketches that are no longer in use.
	spare []*trace
	// folded is room for a line without its ids.
	folded []byte
}

type matchKey struct {
	pattern *lazy.Regexp
	text    string
}

type headKey struct {
	text  string
	limit int
}

func memoized[K comparable, V any](table *map[K]V, key K, size int, compute func() V) V {
	if size > memoBytes {
		return compute()
	}
	value, known := (*table)[key]
	if !known {
		if *table == nil || len(*table) == maxMemoized {
			*table = map[K]V{}
		}
		value = compute()
		(*table)[key] = value
	}
	return value
}

// match returns a pattern's groups, the whole match first, or nil. The caller must not change them.
func (r row) match(pattern *lazy.Regexp) []string { return r.matchPart(pattern, r.text) }

func (r row) matchPart(pattern *lazy.Regexp, part string) []string {
	if !strings.Contains(part, pattern.Needle()) {
		return nil
	}
	return memoized(&r.in.cache.matches, matchKey{pattern, part}, len(part), func() []string { return pattern.FindStringSubmatch(part) })
}

// head redacts a text and cuts it to a limit.
func (r row) head(text string, limit int) redact.Text {
	if text == "" {
		return redact.Text{}
	}
	return memoized(&r.in.cache.heads, headKey{text, limit}, len(text), func() redact.Text { return r.in.env.Redactor.Head([]byte(text), limit) })
}

func (in *input) owns(function, file string) bool {
	app := &in.line.App
	if len(app.Names) == 0 && app.Holds == nil {
		return false
	}
	return memoized(&in.cache.owned, [2]string{function, file}, len(function)+len(file), func() bool { return app.owns(function, file) })
}
