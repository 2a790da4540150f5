package render

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/agent/report"
)

// minPrefix is long enough that a clash with a finding outside the report, such as a resolved one, has a chance of one
// in four billion for each of them.
const minPrefix = 8

// Command returns a snagwatch command that reads the report's own state.
func (o Options) Command(words string) string {
	if o.State == "" {
		return "snagwatch " + words
	}
	dir := o.State
	if rel, err := filepath.Rel(o.Home, dir); o.Home != "" && err == nil && filepath.IsLocal(rel) {
		dir = "~/" + filepath.ToSlash(rel) // the command line expands this even when it is quoted
	}
	return "snagwatch " + words + " --state " + quoted(dir)
}

func quoted(path string) string {
	path = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '?'
		}
		return r
	}, path)
	if runtime.GOOS == "windows" {
		return `"` + path + `"`
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return "~/" + shellquote.Join(rest)
	}
	return shellquote.Join(path)
}

// shortIDs returns, for each finding's id, a prefix that no other finding has.
func shortIDs(findings []report.Finding) map[string]string {
	ids := make([]string, len(findings))
	for i, f := range findings {
		ids[i] = f.ID
	}
	slices.Sort(ids)
	short := make(map[string]string, len(ids))
	for i, id := range ids {
		n := min(minPrefix, len(id))
		for n < len(id) && (i > 0 && strings.HasPrefix(ids[i-1], id[:n]) || i+1 < len(ids) && strings.HasPrefix(ids[i+1], id[:n])) {
			n++
		}
		short[id] = id[:n]
	}
	return short
}
