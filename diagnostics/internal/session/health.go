package session

import (
	"math/bits"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The formula's constants. docs/reference/rules.md explains them. None of them is about length.
const (
	healthyScore, warningScore = 80, 50

	freeFailures, perFailure, maxFailurePenalty          = 4, 5, 55
	minRepeats, repeatShare, perRepeat, maxRepeatPenalty = 5, 4, 2, 20
	freeCompactions, perCompaction, maxCompactionPenalty = 1, 10, 30

	fullFill, fullPenalty       = 0.85, 25
	fillingFill, fillingPenalty = 0.70, 10

	// VeryLargeContext and largeContext are in tokens. Where the limit is unknown, they stand in for the fill.
	VeryLargeContext = 200_000
	largeContext     = 150_000

	// disabledScore is the most that a session has which cannot go on.
	disabledScore = 25
)

// Health is a score from 0 to 100, with the risks that lowered it.
type Health struct {
	Score int
	Risks []redact.Text
	Fill  float64
}

// Health judges the session's own work.
func (w *Work) Health() Health {
	h := Health{Score: 100, Risks: []redact.Text{}}
	risk := func(penalty int, name redact.Text) {
		if penalty > 0 {
			h.Score, h.Risks = max(h.Score-penalty, 0), append(h.Risks, name)
		}
	}
	failed := bits.OnesCount32(w.Recent)
	risk(min((failed-freeFailures)*perFailure, maxFailurePenalty), redact.Sprintf("%d of its last %d calls failed", failed, min(w.Calls, recentCalls)))

	repeats, looks := w.RepeatedReads+w.RepeatedSearches, w.Reads+w.NameSearches+w.TextSearches
	if repeats >= minRepeats && repeats*repeatShare >= looks {
		penalty, name := min(repeats*perRepeat, maxRepeatPenalty), redact.Sprintf("%d of %d reads and searches were repeats", repeats, looks)
		if w.FilesModified == 0 {
			penalty, name = 2*penalty, redact.Sprintf("%s, and no file was changed", name)
		}
		risk(penalty, name)
	}

	if w.Limit > 0 {
		h.Fill = min(float64(w.Context*100/w.Limit)/100, 1)
	}
	if name := redact.Sprintf("its context is %.0f%% full", h.Fill*100); h.NearlyFull() {
		risk(fullPenalty, name)
	} else if h.Fill >= fillingFill {
		risk(fillingPenalty, name)
	}
	if name := redact.Sprintf("its context holds %dk tokens", w.Context/1000); w.Limit == 0 && w.Context > VeryLargeContext {
		risk(fullPenalty, name)
	} else if w.Limit == 0 && w.Context > largeContext {
		risk(fillingPenalty, name)
	}
	risk(min((w.Compactions-freeCompactions)*perCompaction, maxCompactionPenalty), redact.Sprintf("it has been compacted %d times", w.Compactions))
	return h
}

// Disable puts first a fault with which the session cannot go on.
func (h *Health) Disable(fault redact.Text) {
	h.Score = min(h.Score, disabledScore)
	h.Risks = append([]redact.Text{fault}, h.Risks...)
}

// Status returns the band in which the score lies.
func (h Health) Status() finding.HealthStatus {
	switch {
	case h.Degraded():
		return finding.Degraded
	case h.Score < healthyScore:
		return finding.Strained
	}
	return finding.Healthy
}

// Degraded reports whether the score is in the lowest band.
func (h Health) Degraded() bool { return h.Score < warningScore }

// NearlyFull reports whether the context is about to be compacted.
func (h Health) NearlyFull() bool { return h.Fill >= fullFill }
