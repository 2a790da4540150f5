package propose

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// idChars of the finding's id are in a new test's file name, so that two fixes to one file can share a branch.
const idChars = 6

// maxSamples bounds the files that are read in search of a test to imitate.
const maxSamples = 32

// tree is the repository in which a new test is placed.
type tree struct {
	*locate.Repo
	fs fs.FS
}

// dialect is how one language's tests are found and written.
type dialect struct {
	language, extensions string
	// test captures the name of a test, in whichever group matches.
	test *lazy.Regexp
}

var (
	goTests     = &dialect{"go", ".go", lazy.MustCompile(`(?m)^func (Test\w*)\(\w+ \*testing\.T\)`)}
	pythonTests = &dialect{"python", ".py", lazy.MustCompile(`(?m)^\s*(?:async )?def (test\w*)\(`)}
	nodeTests   = &dialect{
		"node", ".js .mjs .cjs .jsx .ts .mts .cts .tsx",
		lazy.MustCompile(`(?m)(?:^|[\s;{])(?:test|it)\(\s*(?:'((?:\\.|[^'\\\n])+)'|"((?:\\.|[^"\\\n])+)"|` + "`([^`$\n]+)`)"),
	}
	otherTests = &dialect{"other", "", lazy.MustCompile(`(?:@Test|\[(?:Fact|Test|TestMethod|(?:tokio::)?test)\])[^{(]*?(\w+)\s*\(|\b(?:def|function|void|fn) (test\w+)|\bit ['"]([^'"\n]+)['"]` +
		`|(?m:^)[ \t]*(test\w+)[ \t]*\(\)\s*[{(]`)}

	className = lazy.MustCompile(`\bclass (\w+)`)
	// oddInTitle is what the policy does not take in a test's name.
	oddInTitle = lazy.MustCompile(`[^\w .,:/-]+|^\W+`)
	// ownImport captures the path by which a script loads another of its project.
	ownImport = lazy.MustCompile(`(?:from |require\()['"](\.\.?/[^'"]*)['"]`)
	esModule  = lazy.MustCompile(`(?m)^(import|export) `)
)

func dialectOf(name string) *dialect {
	for _, d := range []*dialect{goTests, pythonTests, nodeTests} {
		if slices.Contains(strings.Fields(d.extensions), path.Ext(name)) {
			return d
		}
	}
	return otherTests
}

// names returns where each test's name stands in a text.
func (d *dialect) names(text string) [][2]int {
	var places [][2]int
	for _, match := range d.test.FindAllStringSubmatchIndex(text, -1) {
		at := 2 + slices.IndexFunc(match[2:], func(offset int) bool { return offset >= 0 })
		places = append(places, [2]int{match[at], match[at+1]})
	}
	return places
}

// testPlan is what code can settle about the new test before the model writes it.
type testPlan struct {
	// source is the file to test, and sample the existing test nearest to it, if there is one.
	source, sample, path string
	// advice tells the model the path, and how the file begins.
	advice string
}

func (t *tree) planTest(source, findingID string) testPlan {
	d, plan := dialectOf(source), testPlan{source: source, sample: t.nearestTest(source)}
	text, _ := t.HandWritten(source)
	sample, _ := t.HandWritten(plan.sample)
	plan.path = change.NewTestPath(t.fs, source, plan.sample, subjectOf(source), findingID[:min(len(findingID), idChars)])
	switch d {
	case goTests:
		plan.advice = fmt.Sprintf("It starts with `package %s`, imports \"testing\", and has one func Test...(t *testing.T).", goPackageOf(text))
	case pythonTests:
		root, module := t.pythonModule(source)
		if plan.sample == "" {
			plan.path = path.Join(root, path.Base(plan.path))
		}
		plan.advice = fmt.Sprintf("It imports what it tests with `from %s import ...`, and has one function test_...() that uses assert.", module)
		if plan.sample == "" || strings.Contains(sample, "TestCase") {
			plan.advice = fmt.Sprintf("It has `import unittest`, `from %s import ...`, and a unittest.TestCase class with one method test_...(self).", module)
		}
	case nodeTests:
		plan.advice = nodeAdvice(asImported(relative(path.Dir(plan.path), source), sample, text), esModule.MatchString(cmp.Or(sample, text)), sample)
	default:
		plan.advice = "It has one test. If that is in a class, the class is named after the file."
	}
	plan.advice = fmt.Sprintf("Your test is saved as the new file %s. %s", plan.path, plan.advice)
	return plan
}

// asImported spells a TypeScript file's path as the project's own imports do, in the first of the texts that has one.
// The compiler's settings decide whether it takes no extension, that of the compiled file or its own, and refuse the others.
func asImported(module string, texts ...string) string {
	ext := path.Ext(module)
	if !strings.Contains(ext, "ts") {
		return module
	}
	bare := strings.TrimSuffix(module, ext)
	for _, m := range ownImport.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		switch path.Ext(m[1]) {
		case ".ts", ".mts", ".cts", ".tsx":
			return module
		case ".js", ".mjs", ".cjs", ".jsx":
			return bare + strings.TrimSuffix(strings.Replace(ext, "ts", "js", 1), "x")
		case ".json", ".css", ".scss", ".svg", ".png", ".vue", ".svelte": // these keep theirs in any project
		default:
			return bare
		}
	}
	return module // as Node itself wants it
}

func nodeAdvice(module string, imports bool, sample string) string {
	load, runner := "const { ... } = require('%s');", "const test = require('node:test'); const assert = require('node:assert');"
	if imports {
		load, runner = "import { ... } from '%s';", "import test from 'node:test'; import assert from 'node:assert';"
	}
	load = fmt.Sprintf(load, module)
	if sample != "" {
		return fmt.Sprintf("It loads what it tests with `%s` and has one test, written like the existing one.", load)
	}
	return fmt.Sprintf("It starts with `%s %s` and has one test('...', () => {...}).", runner, load)
}

// nearestTest prefers a file that is named after the source, and then the closest. It must hold a test.
func (t *tree) nearestTest(source string) string {
	d := dialectOf(source)
	var named, others []string
	for _, name := range locate.Nearest(t.Tests, source) {
		switch {
		case dialectOf(name) != d, d == otherTests && path.Ext(name) != path.Ext(source), strings.Contains(name, "testdata/"):
		case strings.Contains(stem(name), subjectOf(source)) && (d != goTests || path.Dir(name) == path.Dir(source)):
			named = append(named, name)
		default:
			others = append(others, name)
		}
	}
	candidates := append(named, others...)
	for _, name := range candidates[:min(len(candidates), maxSamples)] {
		if text, ok := t.HandWritten(name); ok && d.test.MatchString(text) {
			return name
		}
	}
	return ""
}

// pythonModule returns the folder from which a file is imported, and its dotted name there.
func (t *tree) pythonModule(source string) (root, module string) {
	root = path.Dir(source)
	for root != "." && slices.Contains(t.Sources, root+"/__init__.py") {
		root = path.Dir(root)
	}
	if root == path.Dir(source) && path.Base(root) != "src" {
		// A folder with no __init__.py is a namespace package.
		root = "."
		if strings.HasPrefix(source, "src/") {
			root = "src"
		}
	}
	module = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(source, root+"/"), ".py"), "/__init__")
	return root, strings.ReplaceAll(module, "/", ".")
}

// subjectOf names what a source file is about. One that stands for its folder goes by the folder's name.
func subjectOf(source string) string {
	folder := path.Base(path.Dir(source))
	if slices.Contains([]string{"__init__", "index", "mod"}, stem(source)) && !slices.Contains([]string{".", "src", "lib"}, folder) {
		return folder
	}
	return stem(source)
}

func stem(name string) string {
	base, _, _ := strings.Cut(path.Base(name), ".")
	return base
}

// relative returns the path by which a module in a folder loads a file.
func relative(dir, file string) string {
	up := 0
	for ; dir != "." && !strings.HasPrefix(file, dir+"/"); dir = path.Dir(dir) {
		up++
	}
	return cmp.Or(strings.Repeat("../", up), "./") + strings.TrimPrefix(file, dir+"/")
}

// newTest returns the edit that makes the model's test a file, mended where that takes no judgement.
func (j *job) newTest(text, fixed string) (proposal.Edit, error) {
	edit := proposal.Edit{Path: j.plan.path, Replace: withLF(text)}
	var err error
	switch dialectOf(edit.Path) {
	case goTests:
		edit.Path, edit.Replace, err = j.mendGoTest(edit.Replace, fixed)
	case nodeTests:
		for _, at := range slices.Backward(nodeTests.names(edit.Replace)) {
			title := strings.Join(strings.Fields(oddInTitle.ReplaceAllString(edit.Replace[at[0]:at[1]], "")), " ")
			edit.Replace = edit.Replace[:at[0]] + cmp.Or(title, "regression") + edit.Replace[at[1]:]
		}
	case otherTests:
		if class := className.FindStringSubmatch(text); class != nil && change.IsTest(class[1]+path.Ext(edit.Path)) {
			edit.Path = path.Join(path.Dir(edit.Path), class[1]+path.Ext(edit.Path))
		}
	}
	return edit, err
}

// newTestName returns the first test that an edit adds, passing over any that it copies from the sample.
func (j *job) newTestName(edit proposal.Edit) string {
	d := dialectOf(edit.Path)
	namesIn := func(text string) (names []string) {
		for _, at := range d.names(text) {
			names = append(names, text[at[0]:at[1]])
		}
		return names
	}
	old := namesIn(edit.Search)
	added := slices.DeleteFunc(namesIn(edit.Replace), func(name string) bool { return slices.Contains(old, name) })
	if len(added) == 0 {
		return ""
	}
	sample, _ := j.tree.HandWritten(j.plan.sample)
	copied := namesIn(sample)
	fresh := slices.IndexFunc(added, func(name string) bool { return !slices.Contains(copied, strings.TrimSuffix(name, renamed)) })
	return added[max(fresh, 0)]
}
