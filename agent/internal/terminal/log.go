package terminal

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// PrintError prints an error, which may quote a path, a config line or a server, through the redactor.
func PrintError(r *redact.Redactor, err error) {
	for line := range strings.Lines(r.Text(err.Error()).String()) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "":
		case line[0] == trimmed[0]:
			fmt.Fprintln(os.Stderr, "snagwatch:", trimmed)
		default: // an item of a list
			fmt.Fprintln(os.Stderr, "   ", trimmed)
		}
	}
}

// Logger returns a logger that writes to standard error. Every line carries app=snagwatch, by which a scan knows it for our own.
func Logger(r *redact.Redactor) *slog.Logger {
	mask := func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			a.Value = slog.StringValue(r.Text(a.Value.String()).String())
		}
		return a
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: mask})).With("app", "snagwatch")
}

// ProgressLogger returns a logger for a person who is waiting: plain, redacted lines on standard error.
func ProgressLogger(r *redact.Redactor, least slog.Level) *slog.Logger {
	return slog.New(progressLines{r, least})
}

// progressLines leaves out the attributes and groups of a derived logger, which are context that a waiting person has.
type progressLines struct {
	redactor *redact.Redactor
	least    slog.Level
}

func (h progressLines) Enabled(_ context.Context, l slog.Level) bool { return l >= h.least }
func (h progressLines) WithAttrs([]slog.Attr) slog.Handler           { return h }
func (h progressLines) WithGroup(string) slog.Handler                { return h }

func (h progressLines) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	record.Attrs(func(a slog.Attr) bool {
		switch value := a.Value.String(); {
		case value == "":
		case a.Key == "from" || a.Key == "to":
			line += " " + a.Key + " " + value
		case a.Key == "reason" || a.Key == "error":
			line += ": " + value
		default:
			line += ", " + a.Key + " " + value
		}
		return true
	})
	_, err := fmt.Fprintln(os.Stderr, "...", h.redactor.Text(line).OneLine())
	return err
}
