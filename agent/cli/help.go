package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/render"
)

// verbGroups orders the help by task. A test holds that every verb is in it.
var verbGroups = []struct {
	title string
	verbs []string
}{
	{"Get started:", []string{"demo", "init", "doctor"}},
	{"Watch:", []string{"scan", "watch", "service", "fleet"}},
	{"Read what was found:", []string{"report", "show", "sessions", "digest", "serve", "mcp"}},
	{"Act on it:", []string{"checkpoint", "mute", "unmute", "resolve", "fix"}},
	{"Tools:", []string{"patterns", "redact", "eval", "state", "completion", "version", "help"}},
}

// maxHelpWidth keeps the flags' descriptions as wide as the prose above them.
const maxHelpWidth = 110

func init() {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("helpWidth", helpWidth)
	cobra.AddTemplateFunc("fitProse", fitProse)
	cobra.AddTemplateFunc("fitSummary", func(cmd *cobra.Command) string {
		if helpWidth() == 0 {
			return cmd.Short
		}
		return render.Hanging(cmd.Short, cmd.NamePadding()+3, helpWidth())
	})
}

// helpWidth is 0 if the width is not known, and nothing is wrapped then.
func helpWidth() int { return min(columns(os.Stdout), maxHelpWidth) }

// fitProse wraps each paragraph anew, unless it holds an indented list.
func fitProse(text string) string {
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		if helpWidth() > 0 && !strings.Contains("\n"+paragraph, "\n ") && !strings.Contains(paragraph, "\t") {
			paragraphs[i] = render.Hanging(paragraph, 0, helpWidth())
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// arrangeHelp groups the verbs, and fits the help to the terminal. It comes after the last verb is added.
func arrangeHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	rest := slices.Clone(root.Commands())
	root.RemoveCommand(rest...)
	for _, group := range verbGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, name := range group.verbs {
			if i := slices.IndexFunc(rest, func(cmd *cobra.Command) bool { return cmd.Name() == name }); i >= 0 {
				rest[i].GroupID = group.title
				root.AddCommand(rest[i])
				rest = slices.Delete(rest, i, i+1)
			}
		}
	}
	root.AddCommand(rest...)
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  snagwatch help scan\n  snagwatch help fix approve"
	fitted := strings.NewReplacer("Flags.FlagUsages", "Flags.FlagUsagesWrapped helpWidth", "{{.Short}}", "{{fitSummary .}}", "{{. |", "{{fitProse . |")
	root.SetUsageTemplate(fitted.Replace(root.UsageTemplate()))
	root.SetHelpTemplate(fitted.Replace(root.HelpTemplate()))
}
