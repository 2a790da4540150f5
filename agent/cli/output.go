package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/web"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// formats holds, for each value of --format, how it writes a report, one finding, the list of sessions and one session.
var formats = map[string]struct {
	report   func(io.Writer, *report.Report, render.Options) error
	finding  func(io.Writer, *report.Report, report.Finding, render.Options) error
	sessions func(io.Writer, *report.Report, render.Selection, render.Options) error
	session  func(io.Writer, *report.Report, finding.Session, render.Options) error
}{
	"text":     {render.Text, render.FindingText, render.SessionsText, render.SessionText},
	"json":     {render.JSON, render.FindingJSON, render.SessionsJSON, render.SessionJSON},
	"markdown": {render.Markdown, render.FindingMarkdown, render.SessionsMarkdown, render.SessionMarkdown},
	"html":     {web.Report, web.Finding, web.Sessions, web.Session},
}

var severities = finding.SeverityNames()

// output says how a report is printed, and what it does to the exit code.
type output struct{ format, failOn string }

func (o *output) addFormatFlag(cmd *cobra.Command) {
	o.format = "text"
	addChoiceFlag(cmd, &o.format, "format", "how to print the result", "text", "json", "markdown", "html")
}

func (o *output) addFailOnFlag(cmd *cobra.Command) {
	addChoiceFlag(cmd, &o.failOn, "fail-on", "exit with 4 if an open finding is this bad or worse", severities...)
}

// print writes the report, and then returns errFailOn if it meets --fail-on.
func (o *output) print(rep *report.Report, opt render.Options) error {
	if err := formats[o.format].report(os.Stdout, rep, opt); err != nil {
		return fmt.Errorf("print the report: %w", err)
	}
	if o.failOn == "" {
		return nil
	}
	var least finding.Severity
	if err := least.UnmarshalText([]byte(o.failOn)); err != nil {
		return err
	}
	met := rep.Count(func(c report.Class) bool { return c.Open() && c.Severity >= least && (opt.History || !c.History) })
	if met > 0 {
		return fmt.Errorf("%w: %d of the open findings at %s or worse", errFailOn, met, least)
	}
	return nil
}

// renderOptions fits a report to the terminal, and its commands to the state folder in use.
func (p *program) renderOptions() render.Options {
	opt := render.Options{Home: config.Home(os.Getenv), Fleet: p.fleetURL, NeedsConfig: p.fleet.On() && p.fleetURL == ""}
	if usual, _ := config.StateDir(os.Getenv); usual != string(p.stateDir) {
		opt.State = string(p.stateDir)
	}
	if string(p.configFile) != config.DefaultFile(os.Getenv) {
		opt.Config = string(p.configFile)
	}
	opt.Width, opt.Color = columns(os.Stdout), p.colored()
	return opt
}
