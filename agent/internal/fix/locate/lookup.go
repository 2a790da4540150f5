package locate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// One look-up gives at most maxAskedLines of a file, maxAskedDefinitions, or maxHits with hitReach lines on each side.
	maxAskedLines       = 600
	maxAskedDefinitions = 4
	maxHits             = 20
	hitReach            = 2
	// chunkLines is the size of the parts in which long text is given, so that a prompt can take what fits.
	chunkLines = 40
)

var lineRange = lazy.MustCompile(`^(.+):(\d{1,9})(?:-(\d{1,9}))?$`)

// LookUp answers a model's request for a part of the repository. What is nearest to the path near comes first.
func (r *Repo) LookUp(l prompts.Lookup, near string) prompts.Found {
	found := prompts.Found{Lookup: l}
	names := identifier.FindAllString(l.Text, -1)
	switch {
	case l.Kind == prompts.LookupFile:
		r.lookUpFile(&found)
	case l.Kind == prompts.LookupSearch:
		everything := slices.Concat(Nearest(r.Sources, near), Nearest(r.Tests, near), Nearest(r.others, near))
		r.lookUpLines(&found, slices.DeleteFunc(everything, generatedName.MatchString), l.Text, strings.Contains)
	case len(names) == 0:
		found.Summary = redact.Const("that is no name")
	case l.Kind == prompts.LookupUses:
		r.lookUpLines(&found, slices.Concat(Nearest(r.Sources, near), Nearest(r.Tests, near)), names[len(names)-1], hasWord)
	default:
		r.lookUpDefinition(&found, names, near)
	}
	return found
}

func (r *Repo) lookUpFile(found *prompts.Found) {
	name, from, to := found.Text, 1, maxAskedLines
	if match := lineRange.FindStringSubmatch(name); match != nil {
		name = match[1]
		from, _ = strconv.Atoi(match[2])
		to, _ = strconv.Atoi(match[3])
		if to == 0 {
			from, to = from-functionReach, from+functionReach
		}
	}
	name = r.Tracked(name)
	if _, err := change.Read(r.fs, name); err != nil {
		found.Summary = redact.Sprintf("it cannot be shown: %s", r.quoted(err.Error()))
		return
	}
	found.Summary = redact.Sprintf("it has %d lines", r.Shown(name).Lines)
	found.Excerpts = r.chunks(name, max(from, 1), to)
}

// chunks returns up to maxAskedLines of a file, in parts.
func (r *Repo) chunks(name string, from, to int) []prompts.Excerpt {
	var parts []prompts.Excerpt
	to = min(to, from+maxAskedLines-1, r.Shown(name).Lines)
	for start := from; start <= to; start += chunkLines {
		parts = append(parts, r.Excerpt(name, start, min(start+chunkLines-1, to), redact.Text{}))
	}
	return parts
}

// lookUpDefinition takes the last of the names. Those before it, as in Cart.total, choose among its definitions.
func (r *Repo) lookUpDefinition(found *prompts.Found, names []string, near string) {
	name, qualifiers := names[len(names)-1], names[:len(names)-1]
	all := r.definitionsOf(name, near)
	qualified := slices.DeleteFunc(slices.Clone(all), func(d *definition) bool {
		holder := d.file.path + " " + d.file.lines()[d.line-1]
		if d.parent != nil {
			holder += " " + d.parent.name
		}
		return len(qualifiers) > 0 && !hasWord(holder, qualifiers[len(qualifiers)-1])
	})
	if len(qualified) > 0 {
		all = qualified
	}
	shown := first(all, maxAskedDefinitions)
	found.Summary = redact.Sprintf("%d found, of which the nearest %d are given", len(all), len(shown))
	for _, d := range shown {
		found.Excerpts = append(found.Excerpts, r.chunks(d.file.path, d.from, min(d.to, d.from+maxAskedLines/len(shown)))...)
	}
}

// lookUpLines searches the files as they are shown, so that guessing at a masked value tells the model nothing.
func (r *Repo) lookUpLines(found *prompts.Found, names []string, text string, matches func(line, text string) bool) {
	for _, f := range r.containing(names, text) {
		for i, line := range splitLines(r.Shown(f.path).Text.String()) {
			if !matches(line, text) {
				continue
			}
			if len(found.Excerpts) == maxHits {
				found.Summary = redact.Sprintf("more than %d lines match, and the nearest are given", maxHits)
				return
			}
			found.Excerpts = append(found.Excerpts, r.Excerpt(f.path, i+1-hitReach, i+1+hitReach, redact.Text{}))
		}
	}
	found.Summary = redact.Sprintf("%d lines match", len(found.Excerpts))
}
