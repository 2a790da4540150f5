package diagnostics

import (
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// policy says what is not read, and what must not leave the machine.
type policy struct {
	own              []string
	exclude, private selection
}

// selection is a list of globs. One that matches a folder matches all below it, and one with no slash matches a name
// at any depth, or that of a command or a probe.
type selection struct {
	paths []string
	// folders holds the same globs as they read after redaction, since that is how a project's folder is stored.
	folders []string
	// files holds sources that are selected for what they hold, whatever their path.
	files map[string]bool
	// stuck holds the globs whose links could not be followed, because that hangs.
	stuck []string
}

func newPolicy(settings Settings) policy {
	p := policy{exclude: newSelection(settings.Redactor, settings.Exclude), private: newSelection(settings.Redactor, settings.Private)}
	if p.private.stuck = append(p.private.stuck, p.exclude.stuck...); len(p.private.stuck) > 0 {
		p.private.paths, p.private.folders = []string{"**"}, []string{"**"} // they could lead anywhere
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

// maskBrackets makes the brackets of a mask plain characters, on both sides of a match.
var maskBrackets = strings.NewReplacer("[", "(", "]", ")")

func newSelection(r *redact.Redactor, globs []string) selection {
	s := selection{files: map[string]bool{}}
	globs, s.stuck = withTargets(globs)
	for _, glob := range globs {
		glob = strings.TrimSuffix(filepath.ToSlash(glob), "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		s.paths = append(s.paths, glob)
		s.folders = append(s.folders, glob, maskBrackets.Replace(r.Text(glob).String()))
	}
	return s
}

// withTargets adds each glob as it reads with its links resolved, which is how an agent records its folder.
func withTargets(globs []string) (all, stuck []string) {
	all = slices.Clone(globs)
	for _, glob := range globs {
		base, rest := glob, ""
		if !exists(glob) {
			base, rest = doublestar.SplitPattern(filepath.ToSlash(glob))
		}
		if !filepath.IsAbs(base) {
			continue
		}
		target, err := tail.Try(base, func() (string, error) { return filepath.EvalSymlinks(base) })
		if errors.Is(err, tail.ErrStuck) {
			stuck = append(stuck, glob)
		} else if err == nil && target != filepath.Clean(base) {
			all = append(all, filepath.Join(globEscaper.Replace(target), rest))
		}
	}
	return all, stuck
}

func (s selection) hasPath(file string) bool {
	if name, ok := configuredName(file); ok {
		return matchesAny(s.paths, name) || matchesAny(s.paths, file)
	}
	return s.files[file] || matchesAbove(s.paths, filepath.ToSlash(file))
}

func (s selection) hasFolder(folder redact.Text) bool {
	return !folder.IsZero() && matchesAbove(s.folders, maskBrackets.Replace(strings.ReplaceAll(folder.String(), `\`, "/")))
}

func matchesAbove(globs []string, name string) bool {
	for len(globs) > 0 {
		if matchesAny(globs, name) {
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

// unread reports whether a file or folder is left out without a word.
func (p policy) unread(file string) bool {
	return p.exclude.hasPath(file) || p.owns(file)
}

func (p policy) owns(file string) bool {
	return slices.ContainsFunc(p.own, func(own string) bool {
		return file == own || strings.HasPrefix(file, own) && os.IsPathSeparator(file[len(own)])
	})
}

// ownReport matches the start of a report that snagwatch wrote, in any format.
var ownReport = lazy.MustCompile(`^(?:(?:# )?snagwatch: |\{\s*"schema":\s*\d+,\s*"now":|<!doctype html><html lang="en" data-app="snagwatch">)`)

// ownLogLine reports whether snagwatch logged a line, which may stand among other programs' in a system log.
func ownLogLine(text []byte) bool {
	// A search stops at each copy of its first byte, and a w is rarer than an a.
	return bytes.Contains(text, []byte("watch")) && bytes.Contains(text, []byte("app=snagwatch"))
}

func exists(file string) bool {
	_, err := tail.Stat(file)
	return err == nil
}

func isFile(path string) bool {
	info, err := tail.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
