package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func (p *program) redactCommand() *cobra.Command {
	var home pathFlag
	cmd := &cobra.Command{
		Use:   "redact [FILE]",
		Short: "Copy a file or standard input with its secrets masked",
		Long: `Redact applies, line for line, the same rules that guard the state, prompts and reports, with the
patterns in your config. With no FILE, or with -, it reads standard input.`,
		Example: `  snagwatch redact app.log > app.redacted.log
  env | snagwatch redact`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := p.loadRedactor(string(home)); err != nil {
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
		},
	}
	cmd.Flags().Var(&home, "home", "mask the name of this home `DIR` too")
	return cmd
}

func (p *program) redact(file *os.File) error {
	// Appending to the file being read would never end.
	in, inErr := file.Stat()
	out, outErr := os.Stdout.Stat()
	if inErr == nil && outErr == nil && in.Mode().IsRegular() && os.SameFile(in, out) {
		return fmt.Errorf("%w: %s is both the input and the output; write to another file", errUsage, file.Name())
	}
	return p.redactor.Filter(os.Stdout, file)
}
