package change

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var (
	// testAffixes captures what marks a file's name as a test's, before and after its subject.
	testAffixes = lazy.MustCompile(`^((?:test|spec)[_.-]|Test)?(.+?)((?:[._-](?:unit|e2e|integration))?[._-](?:tests?|spec)|Tests?|Spec|IT)?$`)
	nameWord    = lazy.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)
	humped      = lazy.MustCompile(`[a-z][A-Z]`)
)

// usualNames are the names of tests in projects that have none yet. The last row is for every other language.
var usualNames = []struct{ extensions, example string }{
	{".py", "test_a_b"},
	{".js .mjs .cjs .jsx .ts .mts .cts .tsx", "a-b.test"},
	{".java .kt .scala .groovy .cs .php .swift", "AbTest"},
	{".rs", "a_b"},
	{"", "a_b_test"},
}

// NewTestPath returns an unused path for a new test of source, named with these words. It takes its folder, its extension
// and its affixes from sample, an existing test, and its way of joining words from the files beside that. With no sample it
// follows the language's custom.
func NewTestPath(base fs.FS, source, sample string, words ...string) string {
	model := cmp.Or(sample, source)
	dir, ext := path.Dir(model), path.Ext(model)
	usual := usualNames[len(usualNames)-1].example
	for _, row := range usualNames {
		if slices.Contains(strings.Fields(row.extensions), ext) {
			usual = row.example
		}
	}
	example := strings.TrimSuffix(path.Base(sample), ext)
	switch {
	case ext == ".go":
		dir, example = path.Dir(source), usual
	case ext == ".rs":
		dir, example = path.Join(CrateOf(base, source), "tests"), usual
	case sample == "":
		dir, example = strings.Replace(dir, "src/main/", "src/test/", 1), usual
	}
	affixes := testAffixes.FindStringSubmatch(example)
	if affixes == nil || ext == ".py" && affixes[1]+affixes[3] == "" { // pytest and unittest find no other
		affixes = testAffixes.FindStringSubmatch(usual)
	}
	join := joiner(base, dir, ext, affixes[2], usual)
	words = nameWord.FindAllString(strings.Join(words, " "), -1)
	for n, numbered := 2, words; ; n++ {
		name := path.Join(dir, affixes[1]+join(numbered)+affixes[3]+ext)
		if _, err := fs.Lstat(base, name); err != nil {
			return name
		}
		numbered = append(slices.Clip(words), strconv.Itoa(n))
	}
}

// CrateOf returns the folder of the Cargo.toml nearest above a file.
func CrateOf(base fs.FS, file string) string {
	dir := path.Dir(file)
	for ; dir != "."; dir = path.Dir(dir) {
		if _, err := fs.Stat(base, dir+"/Cargo.toml"); err == nil {
			break
		}
	}
	return dir
}

// joiner returns what joins words as the first of these to show a way does: a subject, those of the files in a folder, and
// the usual name.
func joiner(base fs.FS, dir, ext, subject, usual string) func([]string) string {
	subjects := []string{subject}
	entries, _ := fs.ReadDir(base, dir) // the folder may be new
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ext)
		if m := testAffixes.FindStringSubmatch(name); ok && m != nil {
			subjects = append(subjects, m[2])
		}
	}
	with := func(separator string) func([]string) string {
		return func(words []string) string { return strings.ToLower(strings.Join(words, separator)) }
	}
	// Only a script's name is free: that of a module or a class must be an identifier.
	if strings.Contains(usual, "_") {
		return with("_")
	}
	capital := strings.ToLower(subject[:1]) != subject[:1] || !strings.Contains(usual, "-")
	for _, s := range subjects {
		switch {
		case capital || humped.MatchString(s):
			return func(words []string) string { return camel(words, capital) }
		case strings.Contains(s, "-"):
			return with("-")
		case strings.Contains(s, "_"):
			return with("_")
		}
	}
	return with("-")
}

func camel(words []string, capital bool) (name string) {
	for i, word := range words {
		if i == 0 && !capital {
			name = strings.ToLower(word)
		} else {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return name
}
