package render

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// minPrefix is long enough that a clash with a finding outside the report, such as a resolved one, has a chance of one
// in four billion for each of them.
const minPrefix = 8

// Command returns a snagwatch command that reads the report's own state.
func (o Options) Command(words string) string {
	program := "snagwatch"
	if o.Program != "" {
		program = o.path(o.Program)
	}
	if o.Config != "" && o.NeedsConfig {
		words += " --config " + o.path(o.Config)
	}
	if o.State != "" {
		words += " --state " + o.path(o.State)
	}
	if o.Fleet != "" {
		words += " --fleet " + quoted(o.Fleet)
	}
	return program + " " + words
}

func (o Options) withConfig() Options {
	o.NeedsConfig = true
	return o
}

// path writes a path as a flag's value.
func (o Options) path(path string) string {
	if rel, err := filepath.Rel(o.Home, path); o.Home != "" && err == nil && filepath.IsLocal(rel) {
		path = "~/" + filepath.ToSlash(rel) // the command line expands this even when it is quoted
	}
	return quoted(path)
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

// prefixes holds a set of ids in order, and shortens each to a prefix that no other has.
type prefixes []string

func prefixesOf[T any](things []T, id func(T) string) prefixes {
	ids := make([]string, len(things))
	for i, thing := range things {
		ids[i] = id(thing)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (ids prefixes) short(id string, least int) string {
	i, _ := slices.BinarySearch(ids, id)
	shared := func(prefix string) bool {
		return i > 0 && strings.HasPrefix(ids[i-1], prefix) || i+1 < len(ids) && strings.HasPrefix(ids[i+1], prefix)
	}
	n := min(max(least, minPrefix), len(id))
	for n < len(id) && shared(id[:n]) {
		n++
	}
	return id[:n]
}

// hints writes the commands that a report suggests.
type hints struct {
	opt                    Options
	findingIDs, sessionIDs prefixes
	index                  sessionIndex
	fleet                  coverage
	// least is the shortest prefix of a finding's id.
	least int
}

func hintsFor(rep *report.Report, index sessionIndex, opt Options) hints {
	least := minPrefix
	if rep.Omitted != nil || rep.Filtered != nil && rep.Filtered.Findings > manyFiltered {
		least = longPrefix
	}
	return hints{
		least: least, opt: opt, index: index, fleet: coverageOf(rep, opt),
		findingIDs: prefixesOf(rep.Findings, func(f report.Finding) string { return f.ID }),
		sessionIDs: prefixesOf(rep.Sessions, func(s finding.Session) string { return s.ID }),
	}
}

// findingID is empty if no command could look the finding up.
func (h hints) findingID(f report.Finding) string {
	if h.opt.Unsaved {
		return ""
	}
	return h.findingIDs.short(f.ID, h.least)
}

func (h hints) sessionID(s finding.Session) string {
	return h.sessionIDs.short(s.ID, diagnostics.TimePrefix(s.Agent))
}

// own returns a command that reads the state, or nothing if no state holds this report. One that can keeps to
// the report's host.
func (h hints) own(words ...string) string {
	if h.opt.Unsaved {
		return ""
	}
	command := joined(" ", words...)
	if verb, _, _ := strings.Cut(command, " "); h.fleet.only() != "" && slices.Contains([]string{"report", "show", "sessions"}, verb) {
		command += " --host " + quoted(h.fleet.only())
	}
	return h.opt.Command(command)
}

// on is own for a command that may have to be run on another host, to which this one's paths mean nothing.
func (h hints) on(otherHost string, words ...string) string {
	if otherHost != "" {
		return Options{}.Command(joined(" ", words...))
	}
	return h.own(words...)
}

// fitted returns a finding's command. One of snagwatch's own gets short session ids and the state folder.
func (h hints) fitted(f report.Finding) string {
	rest, ours := strings.CutPrefix(flat(f.Command), "snagwatch ")
	if !ours {
		return rest
	}
	words := strings.Split(rest, " ")
	for i, word := range words {
		if s, ok := h.index.byID[word]; ok {
			words[i] = h.sessionID(s)
		}
	}
	if h.opt.Sample {
		return h.opt.Command(joined(" ", words...))
	}
	return h.on(h.homeOf(f), words...)
}
