package logfile

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// headSink takes in a log whose skipped head is read late. Those lines are the past: they count, but must not set the
// log's clock back, make a spike, or replace the baseline of its rates.
type headSink struct {
	source.Sink
	reader *tail.Reader
	log    *logs.State
	// present holds the clock and the rates while lines of the head are read, and is nil otherwise.
	present *logs.State
}

// WithHead wraps a log's sink if the reader goes back for a skipped head. It returns any other sink as it is.
func WithHead(p *source.Pass, into source.Sink, reader *tail.Reader) source.Sink {
	log := Of(p.Source)
	if log == nil || !p.Config.All || p.Cursor.SkippedHead().Bytes == 0 {
		return into
	}
	return &headSink{Sink: into, reader: reader, log: log}
}

func (h *headSink) Line(env *fold.Env, line *tail.Line) {
	switch inHead := h.reader.InHead(); {
	case inHead && h.present == nil:
		h.present = &logs.State{Clock: h.log.Clock, Rates: h.log.Rates}
		h.log.Clock, h.log.Rates = time.Time{}, logs.State{}.Rates
	case !inHead:
		h.backToPresent()
	}
	h.Sink.Line(env, line)
}

func (h *headSink) Flush(env *fold.Env) error {
	defer h.backToPresent()
	return h.Sink.Flush(env)
}

func (h *headSink) backToPresent() {
	if h.present != nil {
		h.log.Clock, h.log.Rates = h.present.Clock, h.present.Rates
		h.present = nil
	}
}
