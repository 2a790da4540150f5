package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/diagnostics"
)

func (p *program) patternsCommand() *cobra.Command {
	byLine, format := false, "text"
	cmd := &cobra.Command{
		Use:   "patterns FILE",
		Short: "Print a log's message templates, most frequent first",
		Long: `Patterns reads one log to its end and groups its lines by message, with <*> for what varies. FILE may be
compressed, and - is standard input. Secrets are masked, and nothing is saved.`,
		Example: `  snagwatch patterns app.log
  journalctl -b | snagwatch patterns - --format json
  snagwatch patterns --lines app.log | paste - app.log | grep -w ^7`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if byLine && format != "text" {
				return fmt.Errorf("%w: --lines prints one number a line; leave out --format", errUsage)
			}
			if err := p.loadRedactor(); err != nil {
				return err
			}
			found, err := p.findPatterns(args[0], byLine)
			if err != nil {
				return fmt.Errorf("%w: %w", errUnreadable, err)
			}
			if err := printPatterns(found, format); err != nil {
				return fmt.Errorf("print the templates: %w", err)
			}
			if len(found.Skipped) > 0 {
				return fmt.Errorf("%w: %d bytes of %s were left out: %s", errUnreadable, found.Skipped[0].Bytes, args[0], found.Skipped[0].Reason)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&byLine, "lines", false, "print the id of each input line's template, or 0 for a blank line")
	addChoiceFlag(cmd, &format, "format", "how to print the result", "text", "json")
	return cmd
}

func (p *program) findPatterns(path string, byLine bool) (*diagnostics.Patterns, error) {
	if path == "-" {
		return diagnostics.FindPatterns(p.redactor, os.Stdin, "standard input", byLine)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name one log in it", path)
	}
	return diagnostics.FindPatterns(p.redactor, file, path, byLine)
}

func printPatterns(found *diagnostics.Patterns, format string) error {
	out := bufio.NewWriter(os.Stdout)
	switch {
	case found.LineIDs != nil:
		for id := range found.LineIDs {
			fmt.Fprintln(out, id)
		}
	case format == "json":
		enc := json.NewEncoder(out)
		enc.SetEscapeHTML(false)
		enc.SetIndent("", "  ")
		if err := enc.Encode(found); err != nil {
			return err
		}
	case len(found.Templates) == 0:
		fmt.Fprintln(out, "No messages.")
	default:
		printPatternTable(out, found.Templates)
	}
	return out.Flush()
}

func printPatternTable(out io.Writer, templates []diagnostics.Pattern) {
	width := max(len("COUNT"), len(strconv.FormatInt(templates[0].Count, 10)))
	fmt.Fprintf(out, "%4s  %*s  %6s  %-7s  %s\n", "ID", width, "COUNT", "SHARE", "LEVEL", "TEMPLATE")
	for _, t := range templates {
		fmt.Fprintf(out, "%4d  %*d  %5.1f%%  %-7s  %s\n", t.ID, width, t.Count, 100*t.Share, cmp.Or(t.Level, "-"), t.Text)
	}
}
