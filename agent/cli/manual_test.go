package cli

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

const projectRoot = "../../"

// projectFiles returns the files that match a glob, which starts from the project's root.
func projectFiles(t *testing.T, glob string) []string {
	files, err := doublestar.FilepathGlob(projectRoot+glob, doublestar.WithFilesOnly())
	require.NoError(t, err)
	require.NotEmpty(t, files, glob)
	return files
}

func manualPages(t *testing.T) []string {
	return append(projectFiles(t, "docs/**/*.md"), projectRoot+"README.md")
}

// captures returns the pattern's first group from each of its matches in text.
func captures(pattern *regexp.Regexp, text string) []string {
	var groups []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// anchorsOf names a page's headings as a forge does.
func anchorsOf(page string) []string {
	page = regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "")
	dropped := regexp.MustCompile(`[^\w -]`)
	var anchors []string
	for _, heading := range captures(regexp.MustCompile(`(?m)^#+ (.*)`), page) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link := regexp.MustCompile(`\]\(([^)\s]+)\)`)
	for _, page := range manualPages(t) {
		for _, address := range captures(link, code.ReplaceAllString(contentOf(t, page), "")) {
			to, err := url.Parse(address)
			require.NoError(t, err, page)
			if to.IsAbs() {
				continue
			}
			target := page
			if to.Path != "" {
				target = filepath.Join(filepath.Dir(page), to.Path)
			}
			assert.Regexp(t, `^(docs/|README.md$|LICENSE$)`, strings.TrimPrefix(filepath.ToSlash(target), projectRoot),
				"%s links to a file that the packages do not hold; name its path in a code span", page)
			if assert.FileExists(t, target, page) && to.Fragment != "" {
				assert.Contains(t, anchorsOf(contentOf(t, target)), to.Fragment, "%s links to %s", page, to)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPageOfTheManual(t *testing.T) {
	linked := captures(regexp.MustCompile(`\]\(([^)#]+)`), contentOf(t, projectRoot+"README.md"))
	for _, page := range projectFiles(t, "docs/**/*.md") {
		assert.Contains(t, linked, strings.TrimPrefix(filepath.ToSlash(page), projectRoot))
	}
}

// Comments, help texts, error messages and scripts send people to pages of the manual by their paths.
func TestThePagesOfTheManualThatTheCodeNamesExist(t *testing.T) {
	files := slices.Concat(
		projectFiles(t, "{agent,cmd,diagnostics,prompts,sandbox}/**/*.{go,toml}"),
		projectFiles(t, "{.ci/**,.goreleaser.yaml,docs/*.yml}"),
	)
	mention := regexp.MustCompile(`docs/([\w/-]+\.(?:md|ya?ml))`)
	mentions := 0
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") { // their made-up projects have docs too
			continue
		}
		for _, page := range captures(mention, contentOf(t, file)) {
			assert.FileExists(t, projectRoot+"docs/"+page, "%s names it", file)
			mentions++
		}
	}
	assert.Positive(t, mentions)
}

func TestTheManualsConfigExamplesLoad(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "config.toml")
	env := map[string]string{"HOME": dir, "USERPROFILE": dir}
	block := regexp.MustCompile("(?s)```toml\\s(.*?)```")
	examples := 0
	for _, page := range manualPages(t) {
		for _, example := range captures(block, contentOf(t, page)) {
			putFile(t, path, example)
			_, err := config.Load(path, func(name string) string { return env[name] })
			require.NoError(t, err, "%s:\n%s", page, example)
			examples++
		}
	}
	assert.Positive(t, examples)
}

func TestTheManualsCommandLinesUseRealVerbsAndFlags(t *testing.T) {
	block := regexp.MustCompile("(?s)```(?:sh|console)\\s(.*?)```")
	commandLine := regexp.MustCompile(`(?m)(?:^|^\$ |\| )snagwatch ([^|#\n]+)`)
	flagName := regexp.MustCompile(` --([\w-]+)`)
	root := new(program).root()
	lines := 0
	for _, page := range manualPages(t) {
		examples := strings.Join(captures(block, contentOf(t, page)), "\n")
		for _, line := range captures(commandLine, examples) {
			cmd, _, err := root.Find(strings.Fields(line))
			require.NoError(t, err, "%s: %s", page, line)
			for _, name := range captures(flagName, line) {
				assert.NotNil(t, cmd.Flag(name), "%s: --%s in: %s", page, name, line)
			}
			lines++
		}
	}
	assert.Positive(t, lines)
}

func TestEveryTestThatTheManualNamesExists(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^func (\w+)\(`)
	var declared []string
	for _, file := range projectFiles(t, "{agent,diagnostics,prompts,sandbox}/**/*_test.go") {
		declared = append(declared, captures(declaration, contentOf(t, file))...)
	}

	mention := regexp.MustCompile(`\b((?:Test|Fuzz|Benchmark)[A-Z]\w+)`)
	var named []string
	for _, page := range manualPages(t) {
		named = append(named, captures(mention, contentOf(t, page))...)
	}
	require.NotEmpty(t, named)
	for _, name := range named {
		// After -run, the start of a name will do.
		assert.True(t, slices.ContainsFunc(declared, func(test string) bool { return strings.HasPrefix(test, name) }), name)
	}
}
