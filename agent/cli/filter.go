package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// addFilterFlags fills in and checks the filter before the verb runs.
func addFilterFlags(cmd *cobra.Command, filter *report.Filter) {
	var severity string
	addChoiceFlag(cmd, &severity, "severity", "show only findings that are this bad or worse", finding.SeverityNames()...)
	cmd.Flags().Var(wordValue(&filter.Kind), "kind", "show only findings of this `KIND`, or of a pattern like 'session.*'")
	cmd.Flags().Var(sourceValue(&filter.Source), "source", "show only findings seen in this `PATH`: a file, a folder, a glob, or a bare name")
	cmd.Flags().Var(sinceValue{filter}, "since", "show only findings seen since `WHEN`: an age like 2h or 7d, a date, or an RFC 3339 time")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if severity != "" {
			if err := filter.Severity.UnmarshalText([]byte(severity)); err != nil {
				return err
			}
		}
		filter.Kind = strings.ToLower(filter.Kind)
		return exit.Usage(query.CheckFilter(*filter))
	}
}

// sinceValue sets a filter's age or its instant. A date is its start in this machine's zone.
type sinceValue struct{ filter *report.Filter }

func (sinceValue) String() string { return "" }
func (sinceValue) Type() string   { return "when" }

func (v sinceValue) Set(text string) (err error) {
	v.filter.Since = time.Time{}
	v.filter.Within, err = parseDuration(text)
	if err != nil {
		v.filter.Since, err = parseTime(text)
	}
	if err != nil {
		v.filter.Since, err = time.ParseInLocation(time.DateOnly, text, time.Local)
	}
	if err != nil {
		return errors.New("write an age like 90m, 12h or 7d, a date like 2026-03-01, or a time like 2026-03-01T14:30:00Z")
	}
	return nil
}
