package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
)

// addFilterFlags fills in and checks the filter before the verb runs.
func addFilterFlags(cmd *cobra.Command, filter *report.Filter) {
	var severity string
	addChoiceFlag(cmd, &severity, "severity", "show only findings that are this bad or worse", severities...)
	cmd.Flags().Var((*wordFlag)(&filter.Kind), "kind", "show only findings of this `KIND`, or of a pattern like 'session.*'")
	cmd.Flags().Var((*sourceFlag)(&filter.Source), "source", "show only findings seen in this `PATH`: a file, a folder, a glob, or a bare name")
	cmd.Flags().Var((*sinceFlag)(filter), "since", "show only findings seen since `WHEN`: an age like 2h or 7d, a date, or an RFC 3339 time")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if severity != "" {
			if err := filter.Severity.UnmarshalText([]byte(severity)); err != nil {
				return err
			}
		}
		filter.Kind = strings.ToLower(filter.Kind)
		if err := query.CheckFilter(*filter); err != nil {
			return fmt.Errorf("%w: %w", errUsage, err)
		}
		return nil
	}
}

// sinceFlag sets a filter's age or its instant. A date is its start in this machine's zone.
type sinceFlag report.Filter

func (f *sinceFlag) String() string { return "" }
func (f *sinceFlag) Type() string   { return "when" }

func (f *sinceFlag) Set(text string) error {
	f.Since, f.Within = time.Time{}, 0
	if (*durationFlag)(&f.Within).Set(text) == nil || (*timeFlag)(&f.Since).Set(text) == nil {
		return nil
	}
	var err error
	if f.Since, err = time.ParseInLocation(time.DateOnly, text, time.Local); err != nil {
		return errors.New("write an age like 90m, 12h or 7d, a date like 2026-03-01, or a time like 2026-03-01T14:30:00Z")
	}
	return nil
}
