package tail

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Exists reports whether there is surely something at a path.
func Exists(path string) bool {
	_, err := Stat(path)
	return err == nil
}

// IsFile reports whether there is a regular file at a path.
func IsFile(path string) bool {
	info, err := Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// FileStamp returns a text that changes when a file does. An empty file has the stamp of a missing one, since opening
// a database may make an empty write-ahead log.
func FileStamp(path string) string {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return ""
	}
	return fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano())
}

// Size returns the file's size when it was found, or 0 if it was not there.
func (s *Source) Size() int64 {
	if s.Info == nil {
		return 0
	}
	return s.Info.Size()
}

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")

// EscapeGlob returns a glob that matches only the given path, on Windows too.
func EscapeGlob(path string) string { return globEscaper.Replace(path) }

// MatchesAny reports whether one of the globs matches a path that is written with forward slashes.
func MatchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) })
}
