package change

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const maxPathBytes = 240

var (
	// trackedName is what a name in the base may be for us to touch it. It needs no quoting in a diff, and has no "~",
	// ":" or character beyond ASCII, through which Windows and macOS reach .git by other names.
	trackedName = lazy.MustCompile(`^[\w.@$(\[+]([\w.@$()\[\]+,= -]*[\w@$)\]+-])?$`)
	// newName is stricter, because a new test's path becomes an argument of the test command.
	newName = lazy.MustCompile(`^[\w.][\w.-]*$`)
	// device names no file on Windows.
	device        = lazy.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
	submodulePath = lazy.MustCompile(`(?mi)^\s*path\s*=\s*"?(.*?)/?"?\s*$`)
)

func checkSpelling(name string) error {
	if len(name) > maxPathBytes {
		return misfit("", fmt.Sprintf("a path is longer than %d bytes", maxPathBytes))
	}
	if !fs.ValidPath(name) || name == "." {
		return misfit(name, `a path must start at the repository's root, with no leading "/" and no ".."`)
	}
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case strings.EqualFold(strings.TrimRight(part, ". "), ".git"):
			return misfit(name, "it is in .git")
		case !trackedName.MatchString(part), strings.HasSuffix(part, "."), device.MatchString(part):
			return misfit(name, "the path has a character or a name that is not allowed")
		}
	}
	return nil
}

// locate returns what stands at a safe path: a regular file, or nil if one can be made there. It follows no link.
func locate(base fs.FS, name string) (fs.FileInfo, error) {
	if err := checkSpelling(name); err != nil {
		return nil, err
	}
	if err := checkSubmodules(base, name); err != nil {
		return nil, err
	}
	dir, parts := ".", strings.Split(name, "/")
	for i, part := range parts {
		entry, err := entryLike(base, dir, part)
		switch last := i == len(parts)-1; {
		case err != nil:
			return nil, err
		case entry == nil:
			return nil, checkNew(name, parts[i:])
		case entry.Name() != part:
			return nil, misfit(name, fmt.Sprintf("it differs only in case from %q", path.Join(dir, entry.Name())))
		case entry.Type()&fs.ModeSymlink != 0:
			return nil, misfit(name, "it is a link, or lies behind one")
		case last && entry.Type().IsRegular():
			return entry.Info()
		case !entry.IsDir():
			return nil, misfit(name, fmt.Sprintf("%q is in the way", path.Join(dir, part)))
		}
		dir = path.Join(dir, part)
	}
	return nil, misfit(name, "it is a folder")
}

// entryLike returns the entry with this name, or else one that a file system blind to case would take for it.
func entryLike(base fs.FS, dir, name string) (like fs.DirEntry, err error) {
	entries, err := fs.ReadDir(base, dir)
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", dir, err)
	}
	for _, entry := range entries {
		if entry.Name() == name {
			return entry, nil
		}
		if strings.EqualFold(entry.Name(), name) {
			like = entry
		}
	}
	return like, nil
}

func checkNew(name string, parts []string) error {
	for _, part := range parts {
		if !newName.MatchString(part) {
			return misfit(name, `a new name may hold only letters, digits, ".", "_" and "-"`)
		}
	}
	return nil
}

// checkSubmodules reads .gitmodules, because a base does not list its submodules.
func checkSubmodules(base fs.FS, name string) error {
	modules, err := fs.ReadFile(base, ".gitmodules")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read .gitmodules: %w", err)
	}
	for _, match := range submodulePath.FindAllStringSubmatch(string(modules), -1) {
		if clash(name, match[1]) {
			return misfit(name, "it is a submodule, or lies in one")
		}
	}
	return nil
}

// clash reports whether two paths cannot both be files on every system.
func clash(a, b string) bool {
	a, b = strings.ToLower(a)+"/", strings.ToLower(b)+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
