package source

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Policy says what is not read, and what must not leave the machine.
type Policy struct {
	Exclude, Private Selection
	// Stuck holds the globs whose links could not be followed, because that hangs. While there is one, all is private.
	Stuck []string
	own   []string
}

// Selection is a list of globs. One that matches a folder matches all below it, and one with no slash matches a name
// at any depth, or that of a command or a probe.
type Selection struct {
	Globs []string
	// Files holds sources that are selected for what they hold, whatever their path.
	Files map[string]bool
	// folders holds Globs as they read after redaction too, since that is how a project's folder is stored.
	folders []string
	stuck   []string
}

func newPolicy(settings Settings) Policy {
	r := settings.Redactor
	p := Policy{Exclude: newSelection(r, settings.Exclude), Private: newSelection(r, settings.Private)}
	p.Stuck = slices.Concat(p.Private.stuck, p.Exclude.stuck)
	if len(p.Stuck) > 0 { // they could lead anywhere
		p.Private.Globs = []string{"**"}
		p.Private.folders = p.Private.Globs
	}
	for _, own := range settings.Own {
		if own == "" {
			continue
		}
		if absolute, err := filepath.Abs(own); err == nil {
			p.own = append(p.own, absolute)
		}
		if resolved, err := filepath.EvalSymlinks(own); err == nil {
			p.own = append(p.own, resolved)
		}
	}
	return p
}

// Ignores reports whether a file or folder is excluded or is snagwatch's own. No report mentions such a path.
func (p *Policy) Ignores(file string) bool { return p.Exclude.HasPath(file) || p.Owns(file) }

// Owns reports whether a path is one of Settings.Own, or lies below one.
func (p *Policy) Owns(file string) bool {
	return slices.ContainsFunc(p.own, func(own string) bool {
		return file == own || strings.HasPrefix(file, own) && os.IsPathSeparator(file[len(own)])
	})
}

// maskBrackets makes the brackets of a mask plain characters, on both sides of a match.
var maskBrackets = strings.NewReplacer("[", "(", "]", ")")

func newSelection(r *redact.Redactor, globs []string) Selection {
	s := Selection{Files: map[string]bool{}}
	globs, s.stuck = withTargets(globs)
	for _, glob := range globs {
		glob = strings.TrimSuffix(filepath.ToSlash(glob), "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		s.Globs = append(s.Globs, glob)
		s.folders = append(s.folders, glob, maskBrackets.Replace(r.Text(glob).String()))
	}
	return s
}

// withTargets adds each glob as it reads with its links resolved, which is how an agent records its folder.
func withTargets(globs []string) (all, stuck []string) {
	all = slices.Clone(globs)
	for _, glob := range globs {
		base, rest := glob, ""
		if !tail.Exists(glob) {
			base, rest = doublestar.SplitPattern(filepath.ToSlash(glob))
		}
		if !filepath.IsAbs(base) {
			continue
		}
		target, err := tail.Try(base, func() (string, error) { return filepath.EvalSymlinks(base) })
		if errors.Is(err, tail.ErrStuck) {
			stuck = append(stuck, glob)
		} else if err == nil && target != filepath.Clean(base) {
			all = append(all, filepath.Join(tail.EscapeGlob(target), rest))
		}
	}
	return all, stuck
}

// IsEmpty reports whether the selection has no globs.
func (s Selection) IsEmpty() bool { return len(s.Globs) == 0 }

// HasPath reports whether a path, or the key of a command or a probe, is selected.
func (s Selection) HasPath(file string) bool {
	if name, ok := ConfiguredName(file); ok {
		return tail.MatchesAny(s.Globs, name) || tail.MatchesAny(s.Globs, file)
	}
	return s.Files[file] || matchesAbove(s.Globs, filepath.ToSlash(file))
}

// HasFolder reports whether a path that has been redacted, such as a project's folder, is selected.
func (s Selection) HasFolder(folder redact.Text) bool {
	if folder.IsZero() {
		return false
	}
	return matchesAbove(s.folders, maskBrackets.Replace(strings.ReplaceAll(folder.String(), `\`, "/")))
}

// matchesAbove reports whether a glob matches a path or a folder above it.
func matchesAbove(globs []string, name string) bool {
	for len(globs) > 0 {
		if tail.MatchesAny(globs, name) {
			return true
		}
		parent := path.Dir(name)
		if parent == name || parent == "." {
			break
		}
		name = parent
	}
	return false
}
