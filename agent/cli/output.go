package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/web"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

var (
	formats    = []string{"text", "json", "markdown", "html"}
	severities = finding.SeverityNames()
)

// output says how a report is printed, and what it does to the exit code.
type output struct{ format, failOn string }

func (o *output) addFormatFlag(cmd *cobra.Command) {
	o.format = "text"
	addChoiceFlag(cmd, &o.format, "format", "how to print the result", formats...)
}

func (o *output) addFailOnFlag(cmd *cobra.Command) {
	addChoiceFlag(cmd, &o.failOn, "fail-on", "exit with 4 if an open finding is this bad or worse", severities...)
}

// printDocument prints a document as Markdown if that is the format, and else as text.
func (p *program) printDocument(format string, doc render.Document) error {
	if format == "markdown" {
		return render.Markdown(os.Stdout, doc)
	}
	return render.Text(os.Stdout, doc, p.terminal())
}

// printResult prints a result as JSON if that is the format, and else its document.
func (p *program) printResult(format string, result any, doc render.Document) error {
	if format == "json" {
		return render.JSON(os.Stdout, result)
	}
	return p.printDocument(format, doc)
}

// printReport prints a report, and then returns errFailOn if it meets --fail-on.
func (p *program) printReport(o output, rep *report.Report, opt view.Options) error {
	var err error
	switch o.format {
	case "json":
		err = view.WriteJSON(os.Stdout, rep)
	case "html":
		err = web.Report(os.Stdout, rep, opt)
	default:
		err = p.printDocument(o.format, view.New(rep, opt).Report())
	}
	if err != nil {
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

// viewOptions fits the commands in a document to the state folder, config and fleet in use.
func (p *program) viewOptions() view.Options {
	opt := view.Options{Home: config.Home(os.Getenv), Fleet: p.fleetURL, NeedsConfig: p.fleet.On() && p.fleetURL == ""}
	if usual, _ := config.StateDir(os.Getenv); usual != string(p.stateDir) {
		opt.State = string(p.stateDir)
	}
	if string(p.configFile) != config.DefaultFile(os.Getenv) {
		opt.Config = string(p.configFile)
	}
	return opt
}

func (p *program) terminal() render.Terminal {
	return render.Terminal{Width: columns(os.Stdout), Color: p.colored()}
}
