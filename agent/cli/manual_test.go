package cli

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualListsEveryVerbAndFlag(t *testing.T) {
	manual := contentOf(t, "../../docs/commands.md")
	// Of each row about flags, the flags and the commands that take them.
	rows := regexp.MustCompile("(?m)^\\| (`--.*?) \\| (.*?) \\| ").FindAllStringSubmatch(manual, -1)
	root := new(program).root()
	for _, cmd := range allCommands(root) {
		if cmd.Hidden || strings.HasPrefix(cmd.CommandPath(), "snagwatch completion ") {
			continue
		}
		verb := strings.TrimPrefix(cmd.CommandPath(), "snagwatch ")
		group, _, _ := strings.Cut(verb, " ")
		takers := []string{"`" + verb + "`", "`" + group + "`"}
		switch group {
		case "snagwatch":
			takers = []string{""} // any
		case "service":
			takers = []string{"`watch`"}
		}
		if cmd != root {
			assert.Regexp(t, "(?m)^\\| [^ ]*(`[^ ]+ )*[^ ]*\\b"+cmd.Name()+"\\b", manual, verb)
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			named := regexp.MustCompile("`--" + flag.Name + "[` ]")
			assert.True(t, slices.ContainsFunc(rows, func(row []string) bool {
				return named.MatchString(row[1]) && slices.ContainsFunc(takers, func(taker string) bool { return strings.Contains(row[2], taker) })
			}), "docs/commands.md lacks --%s of %s", flag.Name, verb)
		})
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^)\s]+)\)`)
	for _, page := range append(pages, "../../README.md") {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(contentOf(t, page), ""), -1) {
			to, err := url.Parse(match[1])
			require.NoError(t, err, page)
			target := page
			if to.IsAbs() {
				continue
			} else if to.Path != "" {
				target = filepath.Join(filepath.Dir(page), to.Path)
			}
			if assert.FileExists(t, target, page) && to.Fragment != "" {
				assert.Contains(t, anchorsOf(contentOf(t, target)), to.Fragment, "%s links to %s", page, to)
			}
		}
	}
}

// anchorsOf names a page's headings as a forge does.
func anchorsOf(page string) (anchors []string) {
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEveryTestThatTheManualNamesExists(t *testing.T) {
	exists, declared := map[string]bool{}, regexp.MustCompile(`(?m)^func (\w+)\(`)
	files, err := doublestar.FilepathGlob("../../{agent,diagnostics,prompts,sandbox}/**/*_test.go")
	require.NoError(t, err)
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	matches := func(files []string, pattern *regexp.Regexp) (names []string) {
		for _, file := range files {
			for _, match := range pattern.FindAllStringSubmatch(contentOf(t, file), -1) {
				names = append(names, match[1])
			}
		}
		return names
	}
	for _, name := range matches(files, declared) {
		exists[name] = true
	}
	named := matches(pages, regexp.MustCompile("`((?:Test|Fuzz|Benchmark)[A-Z]\\w+)`"))
	require.NotEmpty(t, named)
	for _, name := range named {
		assert.True(t, exists[name], name)
	}
}
