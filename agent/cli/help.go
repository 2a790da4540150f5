package cli

import (
	"cmp"
	_ "embed" // for helpTexts
	"os"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
)

//go:embed help.txtar
var helpTexts []byte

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
func helpWidth() int { return min(terminal.Columns(os.Stdout), maxHelpWidth) }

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

// FlagHelp returns how a flag is written, such as "--state DIR", and what it means, with its default if it has one.
func FlagHelp(f *pflag.Flag) (form, meaning string) {
	value, meaning := pflag.UnquoteUsage(f)
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
		meaning += " (default: " + f.DefValue + ")"
	}
	return strings.TrimSpace("--" + f.Name + " " + value), meaning
}

// addHelp gives each verb its texts, and fits the help to the terminal. It comes after the last verb is added.
func addHelp(root *cobra.Command) {
	texts := map[string]string{}
	for _, file := range txtar.Parse(helpTexts).Files {
		texts[file.Name] = string(file.Data)
	}
	for _, cmd := range allCommands(root) {
		prose, examples, ok := strings.Cut(texts[cmd.CommandPath()], "\nExamples:\n")
		if !ok { // cobra has its own text for each shell's completion
			continue
		}
		short, long, _ := strings.Cut(prose, "\n")
		cmd.Short = short
		cmd.Long = cmp.Or(strings.TrimSpace(long), cmd.Long)
		cmd.Example = strings.TrimRight(examples, "\n")
	}
	fitted := strings.NewReplacer("Flags.FlagUsages", "Flags.FlagUsagesWrapped helpWidth", "{{.Short}}", "{{fitSummary .}}", "{{. |", "{{fitProse . |")
	root.SetUsageTemplate(fitted.Replace(root.UsageTemplate()))
	root.SetHelpTemplate(fitted.Replace(root.HelpTemplate()))
}
