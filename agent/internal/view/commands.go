package view

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// minPrefix is long enough that an id's prefix clashes with a finding outside the report, such as a resolved one,
	// with a chance of one in four billion for each of them.
	minPrefix = 8
	// longPrefix is used when the report leaves findings out, or a filter hides more than manyFiltered of them. Among
	// a million findings, about one such prefix in 300 million fits two.
	longPrefix, manyFiltered = 12, 2000
)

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

// FixCommand returns a command of the fix lane, which needs the config as well as the state.
func (o Options) FixCommand(words ...string) string {
	o.NeedsConfig = true
	return o.Command("fix " + phrase.Join(" ", words...))
}

// path writes a path as a flag's value.
func (o Options) path(name string) string {
	rel, err := filepath.Rel(o.Home, name)
	if o.Home != "" && err == nil && filepath.IsLocal(rel) {
		name = "~/" + filepath.ToSlash(rel) // the command line expands this even when it is quoted
	}
	return quoted(name)
}

// quoted makes text one word for a shell, with a question mark for each control character.
func quoted(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '?'
		}
		return r
	}, text)
	if runtime.GOOS == "windows" {
		return `"` + text + `"`
	}
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		return "~/" + shellquote.Join(rest)
	}
	return shellquote.Join(text)
}

// prefixes is a sorted set of ids.
type prefixes []string

func newPrefixes[T any](items []T, id func(T) string) prefixes {
	ids := each(items, id)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// shorten returns the shortest prefix of id that no other id has, and no shorter than least or minPrefix.
func (ids prefixes) shorten(id string, least int) string {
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

// commands writes the commands that a document suggests, and the short ids in them.
type commands struct {
	opt                    Options
	fleet                  coverage
	findingIDs, sessionIDs prefixes
	findingPrefix          int
}

// findingID is empty if no command could look the finding up.
func (c *commands) findingID(id string) string {
	return phrase.If(!c.opt.Unsaved, c.findingIDs.shorten(id, c.findingPrefix))
}

func (c *commands) sessionID(s finding.Session) string {
	return c.sessionIDs.shorten(s.ID, diagnostics.TimePrefix(s.Agent))
}

// command returns a command that reads the state, or nothing if no state holds this report. The first word is the verb.
// If the report is of one host, so is the command where it can be.
func (c *commands) command(words ...string) string {
	if c.opt.Unsaved {
		return ""
	}
	host := c.fleet.onlyHost()
	if host != "" && slices.Contains([]string{"report", "show", "sessions"}, words[0]) {
		words = append(words, "--host", quoted(host))
	}
	return c.opt.Command(phrase.Join(" ", words...))
}

// commandOn is command, unless it is to be run on another host, where this one's paths mean nothing.
func (c *commands) commandOn(otherHost string, words ...string) string {
	if otherHost != "" {
		return Options{}.Command(phrase.Join(" ", words...))
	}
	return c.command(words...)
}

// Command returns a finding's own first step, if it has one, and where to run it. A snagwatch command gets short
// session ids and the state folder.
func (v *View) Command(f report.Finding) render.Command {
	host := v.commandHost(f)
	line, ours := strings.CutPrefix(phrase.Line(f.Command), "snagwatch ")
	if ours {
		words := strings.Split(line, " ")
		for i, word := range words {
			if s, ok := v.Trees.ByID[word]; ok {
				words[i] = v.sessionID(s)
			}
		}
		if v.opt.Sample {
			line = v.opt.Command(phrase.Join(" ", words...))
		} else {
			line = v.commandOn(host, words...)
		}
	}
	return render.Command{Lead: runOn(host), Line: line}
}

// commandHost returns the other host on which a finding's own command must be run, if any: that of its session.
func (v *View) commandHost(f report.Finding) string {
	if f.Command.IsZero() || len(f.Hosts) == 0 {
		return ""
	}
	host := slices.MaxFunc(f.Hosts, func(a, b report.HostShare) int { return a.LastSeen.Compare(b.LastSeen) }).Name
	for _, part := range f.Parts {
		if part.Command == f.Command {
			host = cmp.Or(part.Host, host)
		}
	}
	for word := range strings.FieldsSeq(phrase.Line(f.Command)) {
		host = cmp.Or(v.Trees.ByID[word].Host, host)
	}
	return v.OtherHost(host)
}

func runOn(host string) string { return phrase.Around("Run this on ", host, ":") }
