package preset

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxSampled is how many test files are read in search of one to copy the style of.
const maxSampled = 50

// Unrunnable is a word that no language can run.
const Unrunnable = "this_throwaway_test_must_fail"

// Throwaway is a test that shows whether a project's commands can run a new one. It is never kept.
type Throwaway struct {
	File, Name string
	// Failing and Passing are two versions of the file. Passing is empty if the language is unknown, and Failing is then
	// [Unrunnable].
	Failing, Passing string
	// Sample is the existing test whose place and name it follows, if there is one.
	Sample string
}

// templates give, for each preset, the extensions of its files, a test's name, and its text with %t for whether it passes.
var templates = map[string]struct {
	extensions []string
	name       string
	text       func(base fs.FS, t Throwaway) string
}{
	"go":     {[]string{".go"}, "TestThrowaway", goThrowaway},
	"python": {[]string{".py"}, "test_throwaway", func(fs.FS, Throwaway) string { return pythonThrowaway }},
	"node":   {scriptExtensions, "throwaway", nodeThrowaway},
	"rust":   {[]string{".rs"}, "throwaway", func(fs.FS, Throwaway) string { return rustThrowaway }},
	"java":   {[]string{".java"}, "testThrowaway", javaThrowaway},
}

const (
	pythonThrowaway = "import unittest\n\n\nclass TestThrowaway(unittest.TestCase):\n    def test_throwaway(self) -> None:\n" +
		"        self.assertEqual(\"%t\", \"true\")\n"
	rustThrowaway = "#[test]\nfn throwaway() {\n    assert_eq!(\"%t\", \"true\");\n}\n"
)

// ThrowawayFor returns a throwaway test for a project. Its File is empty if there is no telling where one would go.
func ThrowawayFor(base fs.FS, language string) (t Throwaway, err error) {
	template, known := templates[language]
	var tests, sources []string
	err = fs.WalkDir(base, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.Type().IsRegular() || !change.IsSource(name) || change.IsVendored(name) || isData(name):
		case known && !slices.Contains(template.extensions, path.Ext(name)):
		case change.IsTest(name):
			tests = append(tests, name)
		default:
			sources = append(sources, name)
		}
		return nil
	})
	t.Sample = typical(base, tests)
	if err != nil || t.Sample == "" && (sources == nil || !known) {
		return Throwaway{}, err
	}
	near := t.Sample
	if near == "" {
		near = sources[0]
	}
	t.File = change.NewTestPath(base, near, t.Sample, "snagwatch", "throwaway")
	if !known {
		t.Name, t.Failing = stem(t.File), Unrunnable+"\n"
		return t, nil
	}
	text := template.text(base, t)
	t.Name, t.Failing, t.Passing = template.name, fmt.Sprintf(text, false), fmt.Sprintf(text, true)
	return t, nil
}

// typical returns a file that declares a test, from the folder and extension that most tests have.
func typical(base fs.FS, tests []string) string {
	kind := func(name string) string { return path.Dir(name) + "/*" + path.Ext(name) }
	counts := map[string]int{}
	for _, name := range tests {
		counts[kind(name)]++
	}
	slices.SortStableFunc(tests, func(a, b string) int { return counts[kind(b)] - counts[kind(a)] })
	for _, name := range tests[:min(len(tests), maxSampled)] {
		if change.TestsIn(name, read(base, name)) != nil {
			return name
		}
	}
	return append(tests, "")[0]
}

var (
	packageLine = lazy.MustCompile(`(?m)^package [\w.]+;?`)
	javaImport  = lazy.MustCompile(`import (org\.junit\.jupiter\.api|org\.testng\.annotations)\.`)
	esModule    = lazy.MustCompile(`(?m)^(import|export) |"type":\s*"module"`)
)

func goThrowaway(base fs.FS, t Throwaway) string {
	beside := append(matching(base, path.Join(path.Dir(t.File), "*.go")), "")
	return packageLine.FindString(read(base, cmp.Or(t.Sample, beside[0]))) +
		"\n\nimport \"testing\"\n\nfunc TestThrowaway(t *testing.T) {\n\tif passes := %t; !passes {\n\t\tt.Fatal(\"it fails\")\n\t}\n}\n"
}

func javaThrowaway(base fs.FS, t Throwaway) string {
	sample := read(base, t.Sample)
	annotation, parent := "@org.junit.Test", ""
	if m := javaImport.FindStringSubmatch(sample); m != nil {
		annotation = "@" + m[1] + ".Test"
	} else if strings.Contains(sample, "junit.framework.TestCase;") {
		annotation, parent = "", " extends junit.framework.TestCase"
	}
	return packageLine.FindString(sample) + "\n\npublic class " + stem(t.File) + parent + " {\n    " + annotation +
		"\n    public void testThrowaway() {\n        if (!%t) {\n            throw new AssertionError();\n        }\n    }\n}\n"
}

func nodeThrowaway(base fs.FS, t Throwaway) string {
	script, _ := manifestOf(base).testScript()
	sample := read(base, t.Sample)
	from, binding := script.runner.imports, "{ it }"
	body := "() => {\n  if (String(%t) !== \"true\") {\n    throw new Error(\"it fails\");\n  }\n}"
	if from == "ava" {
		binding, body = "it", "(t) => {\n  t.true(%t);\n}"
	} else if from == "tape" {
		binding, body = "it", "(t) => {\n  t.ok(%t);\n  t.end();\n}"
	} else if strings.Contains(sample, "@jest/globals") {
		from = "@jest/globals"
	}
	head := ""
	if from != "" && esModule.MatchString(sample+read(base, "package.json")) {
		head = fmt.Sprintf("import %s from %q;\n\n", binding, from)
	} else if from != "" {
		head = fmt.Sprintf("const %s = require(%q);\n\n", binding, from)
	}
	return head + "it(\"throwaway\", " + body + ");\n"
}
