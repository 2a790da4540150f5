package tail

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	digits      = "0123456789"
	datePattern = `(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_.T ]?\d[\d\-_.:]*Z?)?`
	tagPattern  = `(?:(?:[-_.]|__)(` + datePattern + `)|\.(\d{1,4})|[-.](\d{10})|\.(old|bak|prev))`
)

var (
	tagAfter  = lazy.MustCompile(`^(.+?)` + tagPattern + `()$`)                       // app.log.1, app.log-20261221
	tagInside = lazy.MustCompile(`^(.+?)` + tagPattern + `(\.[A-Za-z][A-Za-z0-9]*)$`) // app.1.log, app-<time>.log
	fullDate  = lazy.MustCompile(datePattern + `|[0-3]\d[-_.][0-3]\d[-_.]20\d\d|1\d{9}`)
	extension = lazy.MustCompile(`.\.[A-Za-z]+$`)
)

// rotation is what a rotated file's name says.
type rotation struct {
	live   string
	date   string
	number int
	// sure is true if the name marks a rotated file even when no live file is beside it.
	sure bool
}

// packedEndings are those of compressed files and archives, with some that cannot be read.
var packedEndings = []string{".gz", ".zst", ".zstd", ".xz", ".bz2", ".zip", ".lz4", ".lz", ".lzma", ".lzo", ".Z", ".br", ".7z"}

// unpackedName returns name without the ending of a compressed file.
func unpackedName(name string) string {
	if ending := filepath.Ext(name); ending != name && slices.Contains(packedEndings, ending) {
		return strings.TrimSuffix(name, ending)
	}
	return name
}

// parseRotation reads a file name, without its folder, as that of a rotated file.
func parseRotation(name string) (rotation, bool) {
	plain := unpackedName(name)
	if mayHaveTag(plain) {
		for _, pattern := range []*lazy.Regexp{tagAfter, tagInside} {
			if m := pattern.FindStringSubmatch(plain); m != nil {
				number, _ := strconv.Atoi(m[3]) // 0 for a tag that is no number
				sure := pattern == tagAfter && extension.MatchString(m[1])
				return rotation{live: m[1] + m[6], date: m[2] + m[4], number: number, sure: sure}, true
			}
		}
	}
	return rotation{live: plain, sure: plain != name && extension.MatchString(plain)}, plain != name
}

// mayHaveTag spares most names the regular expressions, which would cost more than the file's stat.
func mayHaveTag(name string) bool {
	return mayEndInTag(name) || mayEndInTag(strings.TrimSuffix(name, filepath.Ext(name)))
}

func mayEndInTag(name string) bool {
	for i := len(name) - 1; i >= 0 && strings.IndexByte("0123456789-_.:TZ ", name[i]) >= 0; i-- {
		tag := name[i+1:]
		dated := len(tag) >= len("20260101") && (strings.HasPrefix(tag, "19") || strings.HasPrefix(tag, "20"))
		if name[i] == '.' || name[i] == '-' && len(tag) == len("1797811200") || dated && (name[i] == '-' || name[i] == '_') {
			return true
		}
	}
	return strings.HasSuffix(name, ".old") || strings.HasSuffix(name, ".bak") || strings.HasSuffix(name, ".prev")
}

// isNamesake reports whether a file's name holds that of a log, without its extension, as a whole word.
func isNamesake(name, log string) bool {
	_, found := besideStem(name, log)
	return found
}

// besideStem returns name without the log's stem, if that is in it as a whole word.
func besideStem(name, log string) (rest string, found bool) {
	stem := unpackedName(log)
	if ending := filepath.Ext(stem); ending != stem && !strings.ContainsAny(ending, digits) {
		stem = strings.TrimSuffix(stem, ending)
	}
	before, after, found := strings.Cut(name, stem)
	if !found || before != "" && isWordByte(before[len(before)-1]) {
		return "", false
	}
	return before + after, after == "" || !isWordByte(after[0]) || fullDate.MatchString(after) && !isDigit(stem[len(stem)-1])
}

func isWordByte(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

// isDerived reports whether a name can only be that of a rotated or compressed copy of a log. A sibling's, such as
// app-2.log or app-error.log beside app.log, is not.
func isDerived(name, log string) bool {
	rest, found := besideStem(name, log)
	if !found || name == log {
		return false
	}
	r, rotated := parseRotation(name)
	return rotated && r.live == log || unpackedName(name) != name || fullDate.MatchString(rest)
}

// inSeries reports whether two paths differ only in their digits, as those of two workers or of two nights' jobs do.
func inSeries(a, b string) bool {
	withoutDigits := func(c rune) rune {
		if strings.ContainsRune(digits, c) {
			return -1
		}
		return c
	}
	return strings.Map(withoutDigits, a) == strings.Map(withoutDigits, b)
}

// sortOldestFirst orders the rotated files of one log by their names: dates rise, and numbers fall.
func sortOldestFirst(paths []string) {
	if len(paths) < 2 {
		return
	}
	tags := make(map[string]rotation, len(paths))
	for _, path := range paths {
		tags[path], _ = parseRotation(filepath.Base(path))
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(tags[a].date, tags[b].date), cmp.Compare(tags[b].number, tags[a].number), cmp.Compare(a, b))
	})
}

// IsCompressed reports whether a path has the ending of a compressed file.
func IsCompressed(path string) bool { return unpackedName(path) != path }
