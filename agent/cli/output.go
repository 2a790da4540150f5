package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/web"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// richFormats are those that a report, a finding and a session have beside text and JSON.
var richFormats = []string{"markdown", "html"}

// printDocument prints a document as Markdown if that is the format, and else as text.
func (p *program) printDocument(format string, doc render.Document) error {
	if format == "markdown" {
		return render.Markdown(os.Stdout, doc)
	}
	return render.Text(os.Stdout, doc, terminal.Stdout(p.color))
}

// printResult prints a result as JSON if that is the format, and else its document.
func (p *program) printResult(format string, result any, doc render.Document) error {
	if format == "json" {
		return render.JSON(os.Stdout, result)
	}
	return p.printDocument(format, doc)
}

func (p *program) printReport(format string, rep *report.Report, opt view.Options) error {
	var err error
	switch format {
	case "json":
		err = view.WriteJSON(os.Stdout, rep)
	case "html":
		err = web.Report(os.Stdout, rep, opt)
	default:
		err = p.printDocument(format, view.New(rep, opt).Report())
	}
	if err != nil {
		return fmt.Errorf("print the report: %w", err)
	}
	return nil
}

// printLine prints a formatted line on standard output.
func printLine(format string, args ...any) error {
	_, err := fmt.Println(fmt.Sprintf(format, args...))
	return err
}

// printError prints on standard error, with the built-in redaction rules alone if the config is not loaded.
func (p *program) printError(err error) {
	r := p.redactor
	if r == nil {
		r, _ = config.Default().Redactor(os.Getenv) // those rules cannot fail to compile
	}
	terminal.PrintError(r, err)
}

// viewOptions fits the commands in a document to the state folder, config and fleet in use.
func (p *program) viewOptions() view.Options {
	opt := view.Options{Home: config.Home(os.Getenv), Fleet: p.fleetURL, NeedsConfig: p.fleet.On() && p.fleetURL == ""}
	if usual, _ := config.StateDir(os.Getenv); usual != p.stateDir {
		opt.State = p.stateDir
	}
	if p.configFile != config.DefaultFile(os.Getenv) {
		opt.Config = p.configFile
	}
	if dir, err := p.stateFolder(); err == nil {
		opt.Watched = state.Watched(dir)
	}
	return opt
}

// unnamedFleet returns the address of the fleet that the state folder has joined, if no fleet is named.
func (p *program) unnamedFleet(ctx context.Context) redact.Text {
	dir, err := p.stateFolder()
	if err != nil || p.fleet.On() {
		return redact.Text{}
	}
	m, _ := state.MembershipIn(ctx, dir, p.redactor) // the report has just been read from that store
	return m.Address
}
