package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func (p *program) stateCommand() *cobra.Command {
	cmd := p.stateListing(&cobra.Command{
		Use:   "state",
		Short: "Show, check, back up or repair the state folder",
		Long:  "The state folder holds how far each source has been read, the findings, and your decisions.\nWith no verb, state does the same as state info.",
		Example: `  snagwatch state
  snagwatch state backup ~/backups/snagwatch-monday`,
	}, false)
	cmd.AddCommand(p.stateListing(&cobra.Command{
		Use:     "info",
		Short:   "Print the folder's path, sizes and schema versions",
		Example: "  snagwatch state info --format json | jq -r .path",
	}, false), p.stateListing(&cobra.Command{
		Use:     "check",
		Short:   "Read both databases in full, and exit with 1 if one cannot be used; changes nothing",
		Example: "  snagwatch state check\n  snagwatch state check --state ~/backups/snagwatch-monday",
	}, true), p.stateBackupCommand(), p.stateRepairCommand())
	return cmd
}

// onState runs work on the state folder's path, until a signal comes.
func (p *program) onState(ctx context.Context, work func(ctx context.Context, dir string) error) error {
	if err := p.loadRedactor(); err != nil {
		return err
	}
	dir, err := p.stateFolder()
	if err != nil {
		return err
	}
	ctx, release := untilSignal(ctx)
	defer release()
	if err = work(ctx, dir); err != nil && ctx.Err() != nil {
		return errors.New("interrupted; run the command again")
	}
	return err
}

// stateInfo is the JSON of state info and state check. The path is as the user gave it, so that a script can use it.
type stateInfo struct {
	Path    string       `json:"path"`
	Bytes   int64        `json:"bytes"`
	Entries []stateEntry `json:"entries"`
	// Fleet is absent for a folder that is in none.
	Fleet *stateFleet `json:"fleet,omitempty"`
}

// stateFleet is the fleet that the folder last reported to, and under which name.
type stateFleet struct {
	URL  redact.Text `json:"url"`
	Host string      `json:"host"`
}

type stateEntry struct {
	Name    string      `json:"name"`
	Bytes   int64       `json:"bytes"`
	Version int         `json:"version"`
	Latest  int         `json:"latest_version"`
	Problem redact.Text `json:"problem"`
}

func (p *program) stateListing(cmd *cobra.Command, thorough bool) *cobra.Command {
	format := "text"
	addChoiceFlag(cmd, &format, "format", "how to print the result", "text", "json")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return p.onState(cmd.Context(), func(ctx context.Context, dir string) error {
			entries, err := state.Inspect(ctx, dir, thorough)
			if err != nil {
				return err
			}
			info := stateInfo{Path: dir, Entries: []stateEntry{}}
			var problem error
			for _, e := range entries {
				entry := stateEntry{Name: e.Name, Bytes: e.Bytes, Version: e.Version, Latest: e.Latest}
				if e.Problem != nil {
					entry.Problem, problem = p.redactor.Text(e.Problem.Error()).OneLine(), cmp.Or(problem, e.Problem)
				}
				info.Entries, info.Bytes = append(info.Entries, entry), info.Bytes+e.Bytes
			}
			// A store that cannot be read has its problem above.
			if m, err := state.MembershipIn(ctx, dir, p.redactor); err == nil && m.Fleet != "" {
				info.Fleet = &stateFleet{m.Address, m.Name}
			}
			p.mentionDamage(dir)
			if thorough && len(entries) == 0 {
				problem = fmt.Errorf("%s holds no state to check: run a scan first, or name the folder with --state", dir)
			}
			return cmp.Or(info.print(format, thorough), state.Explain(dir, problem))
		})
	}
	return cmd
}

func (info stateInfo) print(format string, thorough bool) error {
	if format == "json" {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(info)
	}
	lines := []string{fmt.Sprintf("%s  %s", info.Path, humanize.IBytes(uint64(info.Bytes)))}
	if len(info.Entries) == 0 {
		lines = append(lines, "  Nothing is saved here yet.")
	}
	for _, e := range info.Entries {
		var remark string
		switch {
		case !e.Problem.IsZero():
			remark = "CANNOT BE USED: " + e.Problem.String()
		case e.Version < e.Latest:
			remark = fmt.Sprintf("schema %d, which becomes %d when it is next opened", e.Version, e.Latest)
		case e.Version > 0:
			remark = fmt.Sprintf("schema %d", e.Version)
		}
		if thorough && e.Version > 0 {
			remark += "; no damage found"
		}
		lines = append(lines, strings.TrimRight(fmt.Sprintf("  %-13s %8s  %s", e.Name, humanize.IBytes(uint64(e.Bytes)), remark), " "))
	}
	if f := info.Fleet; f != nil {
		lines = append(lines, fmt.Sprintf("It is host %s of the fleet at %s, which holds its decisions and fixes.", f.Host, f.URL))
	}
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}

func (p *program) stateBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup DEST",
		Short: "Copy the state to a new folder; safe while watch runs",
		Long: `Backup copies both databases as they are between two cycles, and the saved reports, digests and
checkpoints. DEST must not exist, and becomes a private folder that works with --state.

To restore, stop watch, move the state folder away, and copy DEST into its place.`,
		Example: "  snagwatch state backup ~/backups/snagwatch-monday",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("state backup takes the name of one new folder")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			var dest pathFlag
			if err := dest.Set(args[0]); err != nil {
				return err
			}
			return p.onState(cmd.Context(), func(ctx context.Context, dir string) error {
				if err := state.Backup(ctx, dir, string(dest), p.logger()); errors.Is(err, state.ErrDestination) {
					return fmt.Errorf("%w: %w", errUsage, err)
				} else if err != nil {
					return err
				}
				_, err := fmt.Printf("Backed up to %s\nTo restore: stop watch, move %s away, and copy the backup into its place.\n", dest, dir)
				return err
			})
		},
	}
}

func (p *program) stateRepairCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "repair",
		Short: "Set a damaged database aside, and keep what can still be read",
		Long: `Repair moves a damaged database into a folder of its own, replaces it with what can be saved, and
says what is lost. scan and watch do the same when they meet damage. A sound state is not changed.`,
		Example: "  snagwatch state repair",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.onState(cmd.Context(), func(ctx context.Context, dir string) error {
				done, err := state.Repair(ctx, dir, p.logger())
				if err != nil {
					return err
				}
				said := "No damage was found, and nothing was changed."
				if done.Folder != "" {
					said = strings.Join(append(done.Account, "The damaged files are in "+done.Folder), "\n")
				}
				_, err = fmt.Println(p.redactor.Text(said))
				return err
			})
		},
	}
}

// mentionDamage tells of a repair that a watch in the background may have made, until its folder is deleted.
func (p *program) mentionDamage(dir string) {
	if folders := state.SetAside(dir); len(folders) > 0 {
		p.complain(fmt.Errorf("a damaged database was set aside: read %s, then delete its folder", filepath.Join(folders[len(folders)-1], state.NoteFile)))
	}
}
