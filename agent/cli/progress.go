package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// progress returns a logger for a person who is waiting: plain, redacted lines on standard error.
func (p *program) progress() *slog.Logger { return slog.New(progressLines{p.redactor}) }

// progressLines leaves out the attributes and groups of a derived logger, which are context that a waiting person has.
type progressLines struct{ redactor *redact.Redactor }

func (progressLines) Enabled(_ context.Context, l slog.Level) bool { return l >= fix.Progress }
func (h progressLines) WithAttrs([]slog.Attr) slog.Handler         { return h }
func (h progressLines) WithGroup(string) slog.Handler              { return h }

func (h progressLines) Handle(_ context.Context, record slog.Record) error {
	line, separator := record.Message, ":"
	record.Attrs(func(a slog.Attr) bool {
		if value := a.Value.String(); value != "" {
			line, separator = fmt.Sprintf("%s%s %s %s", line, separator, a.Key, value), ","
		}
		return true
	})
	_, err := fmt.Fprintln(os.Stderr, "...", h.redactor.Text(line).OneLine())
	return err
}
