package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/doctor"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
)

func (p *program) initCommand() *cobra.Command {
	var force bool
	var home string
	var logs []string
	cmd := command("init", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		for i, typed := range logs {
			folder, err := absPath(typed)
			if err != nil || !isFolder(folder) {
				return exit.Usagef("--logs %q does not name a folder that exists", typed)
			}
			logs[i] = folder
		}
		if err := checkHome(home); err != nil {
			return err
		}
		found := doctor.NewSurvey(home, logs, os.Getenv).Find()
		path := cmp.Or(p.configFile, config.DefaultFile(os.Getenv))
		if _, err := os.Stat(path); (force || err != nil) && terminal.Is(os.Stdin, os.Stdout, os.Stderr) {
			found.Model = askForModel(ctx, found.Offers)
		}
		if err := found.WriteConfig(path, force); err != nil {
			return err
		}
		return p.sayWritten(path, found, home)
	})
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	cmd.Flags().Var(pathValue(&home), "home", "look only under `DIR`, ignoring the agents' location variables and the system's logs")
	cmd.Flags().StringArrayVar(&logs, "logs", nil, "look for logs in `DIR` and not in the usual folders; may be repeated")
	return cmd
}

// askForModel returns the first offer that the person accepts, if any.
func askForModel(ctx context.Context, offers []config.Choice) config.Choice {
	const question = "%s is installed. Have it explain findings? It gets redacted excerpts and no tools, and uses your plan's allowance."
	for _, offer := range offers {
		if terminal.Confirm(ctx, fmt.Sprintf(question, offer.Provider.Program())) {
			return offer
		}
	}
	return config.Choice{}
}

func (p *program) sayWritten(path string, found doctor.Found, home string) error {
	r, err := config.Default().Redactor(os.Getenv)
	if err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintln(&text, "snagwatch: wrote", path)
	for _, line := range found.Summary() {
		fmt.Fprintln(&text, " ", r.Text(line))
	}
	if len(found.Agents)+len(found.Logs) == 0 {
		fmt.Fprintln(&text, "No agent's data and no log in use was found, so it names no source.")
	}
	text.WriteString(found.Offer())
	fmt.Fprintln(&text, "Edit it, check it with `snagwatch doctor`, then run `snagwatch scan` or `snagwatch service install`.")
	if p.configFile != "" {
		fmt.Fprintln(&text, "Pass the same --config to them.")
	}
	if home != "" && home != config.Home(os.Getenv) {
		fmt.Fprintln(&text, "Pass the same --home to them, or they look under your own home folder.")
	}
	_, err = fmt.Print(text.String())
	return err
}
