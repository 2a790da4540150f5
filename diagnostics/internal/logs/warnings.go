package logs

// Warnings are no findings. Their templates are learned so that a model can be shown the ones that are new. Only
// those are saved as text.
//
// Look-alikes: all that a log holds on first sight, a template that only widens known ones, and one that differs from
// a known one in a single word, which is most often a name.

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/crash"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxNovelties is how many new warnings of a log wait for a review, for at most noveltyLife. The newest stay.
	maxNovelties = 20
	noveltyLife  = 48 * time.Hour
)

// Warnings is what is kept about a log's lines of level warning.
type Warnings struct {
	// Begun says that a cycle has read the log.
	Begun     bool           `json:"begun,omitempty"`
	Templates template.Miner `json:"templates,omitzero"`
	Novelties []Novelty      `json:"novelties,omitempty"`

	// baseline is set during the first cycle.
	baseline bool
}

// Novelty is a warning's template that the log had never held before.
type Novelty struct {
	Template redact.Text `json:"template"`
	// Key is the template's, whose own text is not saved.
	Key   uint64           `json:"key,omitempty"`
	First finding.Evidence `json:"first"`
	Count int64            `json:"count"`
	// Learned is by snagwatch's clock.
	Learned time.Time `json:"learned"`
}

// Recent returns the novelties that are still worth a review.
func (w *Warnings) Recent(now time.Time) []Novelty {
	return slices.DeleteFunc(slices.Clone(w.Novelties), func(n Novelty) bool { return now.Sub(n.Learned) > noveltyLife })
}

func (w *Warnings) begin(env *fold.Env) {
	w.baseline, w.Begun, w.Novelties = !w.Begun, true, w.Recent(env.Now)
}

func (w *Warnings) learn(env *fold.Env, line *crash.Line) {
	known := len(w.Templates.Templates)
	t, replaced := w.Templates.AddForm(env.Redactor, line.Message, line.MessageForm())
	if w.baseline {
		return
	}
	if i := slices.IndexFunc(w.Novelties, func(n Novelty) bool { return n.Key == t.Key() }); i >= 0 {
		w.Novelties[i].Count++
		return
	}
	if len(w.Templates.Templates) <= known || len(replaced) > 0 || t.Text.IsZero() || w.Templates.HasLike(t) {
		return
	}
	first := env.Evidence(line.Line, line.At, env.Redactor.Head(line.Record.Text, fold.EvidenceBytes))
	w.Novelties = append(w.Novelties[max(len(w.Novelties)+1-maxNovelties, 0):], Novelty{Template: t.Text, Key: t.Key(), First: first, Count: 1, Learned: env.Now})
}
