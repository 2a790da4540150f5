package diagnostics

import (
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// upgradeSkippedHead moves a skipped head into the cursor. State from before cursors kept it has it among the skips.
func (s *source) upgradeSkippedHead() {
	i := slices.IndexFunc(s.summary.Skipped, func(skip datedSkip) bool {
		return strings.HasPrefix(skip.Reason.String(), "only the last 64 MiB of a new file is read")
	})
	if i < 0 {
		return
	}
	if cursor, ok := s.cursor.WithSkippedHead(s.summary.Skipped[i].Bytes); ok {
		s.cursor, s.summary.Skipped = cursor, slices.Delete(s.summary.Skipped, i, i+1)
	}
}

// headFolder folds a log whose skipped head is read late. Those lines are the past: they count, but must not set the
// log's clock back, make a spike, or replace the baseline of its rates.
type headFolder struct {
	folder
	reader *tail.Reader
	log    *logs.State
	// present holds the clock and the rates while lines of the head are folded, and is nil otherwise.
	present *logs.State
}

// mindingHead wraps a log's folder if the reader goes back for a skipped head.
func (p *pass) mindingHead(into folder, reader *tail.Reader) folder {
	if p.summary.Log == nil || !p.settings.All || p.cursor.SkippedHead().Bytes == 0 {
		return into
	}
	return &headFolder{folder: into, reader: reader, log: p.summary.Log}
}

func (h *headFolder) Line(env *fold.Env, line tail.Line) {
	switch inHead := h.reader.InHead(); {
	case inHead && h.present == nil:
		h.present = &logs.State{Clock: h.log.Clock, Rates: h.log.Rates}
		h.log.Clock, h.log.Rates = time.Time{}, logs.State{}.Rates
	case !inHead:
		h.backToPresent()
	}
	h.folder.Line(env, line)
}

func (h *headFolder) Flush(env *fold.Env) error {
	defer h.backToPresent()
	return h.folder.Flush(env)
}

func (h *headFolder) backToPresent() {
	if h.present != nil {
		h.log.Clock, h.log.Rates = h.present.Clock, h.present.Rates
		h.present = nil
	}
}
