package cli

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

var updateReference = flag.Bool("update", false, "rewrite the generated parts of docs/reference")

const (
	referenceDir  = "../../docs/reference/"
	updateCommand = "go test ./agent/cli -run ReferenceMatches -update"

	// A page's generated part stands between these two lines. The rest of it is written by hand.
	generatedStart = "<!-- Generated from the code by: " + updateCommand + " -->\n"
	generatedEnd   = "<!-- End of the generated part. -->\n"
)

func TestTheReferenceMatchesTheCode(t *testing.T) {
	for name, generate := range map[string]func(*testing.T) string{
		"commands.md": commandsReference,
		"config.md":   configReference,
		"kinds.md":    kindsReference,
		"routes.md":   routesReference,
	} {
		t.Run(name, func(t *testing.T) {
			page := strings.ReplaceAll(contentOf(t, referenceDir+name), "\r\n", "\n")
			head, rest, _ := strings.Cut(page, generatedStart)
			_, tail, marked := strings.Cut(rest, generatedEnd)
			require.True(t, marked, "the page lacks the marks around its generated part")

			want := head + generatedStart + "\n" + strings.TrimSpace(generate(t)) + "\n\n" + generatedEnd + tail
			if *updateReference {
				require.NoError(t, os.WriteFile(referenceDir+name, []byte(want), 0o644))
				return
			}
			assert.Equal(t, want, page, "the page is out of date; run: %s", updateCommand)
		})
	}
}

func tableHead(titles ...string) string {
	return "\n" + tableRow(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

func tableRow(cells ...string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(escaped, " | ") + " |\n"
}

// codeList joins the words with commas, each in a code span.
func codeList(words ...string) string {
	return "`" + strings.Join(words, "`, `") + "`"
}

// commandsReference gives a table of the verbs, and one of their flags.
func commandsReference(*testing.T) string {
	root := new(program).root()
	var page strings.Builder
	page.WriteString("## Verbs\n" + tableHead("Command", "What it does"))
	verbsByFlag := map[flagHelp][]string{}
	for _, cmd := range allCommands(root) {
		if cmd.Hidden || strings.HasPrefix(cmd.CommandPath(), "snagwatch completion ") {
			continue
		}
		verb := "all"
		if cmd != root {
			verb = strings.TrimPrefix(cmd.CommandPath(), "snagwatch ")
			arguments := strings.TrimPrefix(cmd.Use, cmd.Name())
			page.WriteString(tableRow(codeList(verb+arguments), cmd.Short))
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				var help flagHelp
				help.form, help.meaning = FlagHelp(f)
				verbsByFlag[help] = append(verbsByFlag[help], verb)
			}
		})
	}

	page.WriteString("\n## Flags\n" + tableHead("Flag", "Commands", "Meaning"))
	flags := slices.SortedFunc(maps.Keys(verbsByFlag), func(a, b flagHelp) int {
		return cmp.Or(cmp.Compare(a.form, b.form), cmp.Compare(a.meaning, b.meaning))
	})
	for _, f := range flags {
		page.WriteString(tableRow(codeList(f.form), strings.Join(verbsByFlag[f], ", "), f.meaning))
	}
	return page.String()
}

// flagHelp is what the help says of a flag. Verbs that say the same share a row of the table.
type flagHelp struct {
	form    string
	meaning string
}

// configEntry is one comment of the starter config, with the settings that follow it.
type configEntry struct {
	comment string
	keys    []string
	values  []string
}

// configSection is one heading of the starter config. The keys above the first heading have a section with no name.
type configSection struct {
	name     string
	repeated bool
	comment  string
	entries  []*configEntry
}

var (
	starterHeading = regexp.MustCompile(`^#?(\[\[?)([\w.]+)\]`)
	starterSetting = regexp.MustCompile(`^#([\w.]+) = (.*)`)
	starterExample = regexp.MustCompile(` (An example|Examples):$`)
)

// starterSections parses the starter config. A table that is shown twice is one section, and lists each key once.
func starterSections(t *testing.T) []*configSection {
	section := new(configSection)
	sections := []*configSection{section}
	seen := map[string]bool{}
	entry := new(configEntry)
	for line := range strings.Lines(config.Starter) {
		line = strings.TrimSpace(line)
		heading := starterHeading.FindStringSubmatch(line)
		setting := starterSetting.FindStringSubmatch(line)
		switch {
		case heading != nil:
			if heading[2] != section.name {
				section = &configSection{name: heading[2], repeated: heading[1] == "[[", comment: entry.comment}
				sections = append(sections, section)
			}
			entry = new(configEntry)
		case setting != nil:
			key := strings.TrimPrefix(section.name+"."+setting[1], ".")
			if seen[key] {
				continue
			}
			seen[key] = true
			require.NotEmpty(t, entry.comment, "starter.toml needs a comment above %s", key)
			if len(entry.keys) == 0 {
				section.entries = append(section.entries, entry)
			}
			entry.keys = append(entry.keys, key)
			entry.values = append(entry.values, setting[2])
		case line == "":
			entry = new(configEntry)
		default:
			if len(entry.keys) > 0 {
				entry = new(configEntry)
			}
			entry.comment = strings.TrimSpace(entry.comment + strings.TrimPrefix(line, "#"))
		}
	}
	return sections
}

// configReference gives a table for each section of the starter config.
func configReference(t *testing.T) string {
	var page strings.Builder
	for _, section := range starterSections(t) {
		switch {
		case section.name == "":
			page.WriteString("## Above the first section\n" + tableHead("Key", "Default", "Meaning"))
		case section.repeated:
			fmt.Fprintf(&page, "\n## `[[%s]]`\n\n%s\n%s", section.name, section.comment, tableHead("Key", "Example", "Meaning"))
		default:
			fmt.Fprintf(&page, "\n## `[%s]`\n%s", section.name, tableHead("Key", "Default", "Meaning"))
		}
		for _, entry := range section.entries {
			values := codeList(entry.values...)
			meaning := entry.comment
			if starterExample.MatchString(meaning) {
				meaning += " " + values
				values = "unset"
			}
			page.WriteString(tableRow(codeList(entry.keys...), values, meaning))
		}
	}
	return page.String()
}

// kindsReference gives each kind's doc comment, with its name and label in place of the Go name that opens it.
func kindsReference(t *testing.T) string {
	file, err := parser.ParseFile(token.NewFileSet(), "../../diagnostics/finding/kind.go", nil, parser.ParseComments)
	require.NoError(t, err)
	comments := map[finding.Kind]string{}
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok || fmt.Sprint(spec.Type) != "Kind" {
			continue
		}
		name, err := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
		require.NoError(t, err)
		if comment, ok := strings.CutPrefix(spec.Doc.Text(), spec.Names[0].Name+" "); ok {
			comments[finding.Kind(name)] = comment
		}
	}

	var page strings.Builder
	for _, kind := range finding.Kinds() {
		require.Contains(t, comments, kind, "its constant needs a doc comment that starts with the constant's name")
		label := finding.Finding{Kind: kind}.Label()
		if kind.Is(finding.Lasting) {
			label += ", a condition"
		}
		fmt.Fprintf(&page, "**`%s`** (%s) %s\n", kind, label, comments[kind])
	}
	return page.String()
}

// routesReference lists the routes of openapi.yaml, which a test in the package web holds to the server's answers.
func routesReference(t *testing.T) string {
	doc, err := openapi3.NewLoader().LoadFromFile(referenceDir + "openapi.yaml")
	require.NoError(t, err)
	var page strings.Builder
	page.WriteString(tableHead("Route", "Returns", "Parameters"))
	for _, path := range slices.Sorted(maps.Keys(doc.Paths.Map())) {
		operation := doc.Paths.Value(path).Get
		var parameters []string
		for _, parameter := range operation.Parameters {
			if parameter.Value.In == openapi3.ParameterInQuery {
				parameters = append(parameters, parameterHelp(parameter.Value))
			}
		}
		page.WriteString(tableRow(codeList(path), operation.Summary, strings.Join(parameters, ", ")))
	}
	return page.String()
}

// parameterHelp names a parameter, with its choices if it has any.
func parameterHelp(parameter *openapi3.Parameter) string {
	var choices []string
	for _, choice := range parameter.Schema.Value.Enum {
		choices = append(choices, fmt.Sprint(choice))
	}
	if len(choices) == 0 {
		return codeList(parameter.Name)
	}
	return codeList(parameter.Name) + " (" + strings.Join(choices, ", ") + ")"
}
