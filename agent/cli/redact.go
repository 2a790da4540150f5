package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
)

func (p *program) redactCommand() *cobra.Command {
	var home string
	cmd := command("redact [FILE]", cobra.MaximumNArgs(1), func(_ context.Context, args []string) error {
		if err := p.load(home); err != nil {
			return err
		}
		if len(args) == 0 || args[0] == "-" {
			return p.redact(os.Stdin)
		}
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		return p.redact(file)
	})
	cmd.Flags().Var(pathValue(&home), "home", "mask the name of this home `DIR` too")
	return cmd
}

func (p *program) redact(file *os.File) error {
	// Appending to the file being read would never end.
	in, inErr := file.Stat()
	out, outErr := os.Stdout.Stat()
	if inErr == nil && outErr == nil && in.Mode().IsRegular() && os.SameFile(in, out) {
		return exit.Usagef("%s is both the input and the output; write to another file", file.Name())
	}
	return p.redactor.Filter(os.Stdout, file)
}
