package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/plain"
	"github.com/snagwatch/snagwatch/diagnostics"
)

func (p *program) patternsCommand() *cobra.Command {
	var byLine bool
	var format string
	cmd := command("patterns FILE", cobra.ExactArgs(1), func(_ context.Context, args []string) error { return p.patterns(args[0], byLine, format) })
	cmd.Flags().BoolVar(&byLine, "lines", false, "print the id of each input line's template, or 0 for a blank line")
	addFormatFlag(cmd, &format)
	return cmd
}

func (p *program) patterns(path string, byLine bool, format string) error {
	if byLine && format != "text" {
		return exit.Usagef("--lines prints one number a line; leave out --format")
	}
	if err := p.load(); err != nil {
		return err
	}
	found, err := p.findPatterns(path, byLine)
	if err != nil {
		return fmt.Errorf("%w: %w", exit.ErrIncomplete, err)
	}
	if format == "json" {
		err = render.JSON(os.Stdout, found)
	} else {
		err = plain.WritePatterns(os.Stdout, found)
	}
	if err != nil {
		return fmt.Errorf("print the templates: %w", err)
	}
	if len(found.Skipped) > 0 {
		return fmt.Errorf("%w: %d bytes of %s were left out: %s", exit.ErrIncomplete, found.Skipped[0].Bytes, path, found.Skipped[0].Reason)
	}
	return nil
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
