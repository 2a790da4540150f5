package notify

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Agenda gathers the times at which [Notifiers.Notify] will have something to send although no file has changed: a
// wait comes of age, a usage limit resets, or a message is due for another try. It is for a process that keeps running,
// and is not stored, because that process's first cycle fills it again. The zero Agenda is empty and ready, and a nil
// one takes no notes.
type Agenda struct {
	mu sync.Mutex
	// due holds the earliest time for each transcript. What concerns no session is under "".
	due map[string]time.Time
}

// Next returns the earliest time on the agenda, which may have passed. Ask again after every call of Notify.
func (a *Agenda) Next() (at time.Time, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.due) == 0 {
		return at, false
	}
	return slices.MinFunc(slices.Collect(maps.Values(a.due)), time.Time.Compare), true
}

// Take strikes off what is due by now, and returns the keys of the transcripts that it concerns, if any. Judge those
// afresh and call Notify with their sessions. A wait may have ended meanwhile, and then nothing is sent.
func (a *Agenda) Take(now time.Time) (sources []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for source, at := range a.due {
		if at.After(now) {
			continue
		}
		delete(a.due, source)
		if source != "" {
			sources = append(sources, source)
		}
	}
	slices.Sort(sources)
	return sources
}

// note needs to keep only a source's earliest time, since Notify then notes the next.
func (a *Agenda) note(source string, at time.Time) {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.due == nil {
		a.due = map[string]time.Time{}
	}
	if earlier, ok := a.due[source]; !ok || at.Before(earlier) {
		a.due[source] = at
	}
}

// Expect replaces what the agenda has for some transcripts with the times at which their sessions' waits come due. Most
// waits end before that, and then cost no call of Notify.
func (a *Agenda) Expect(entries []config.Notify, sessions []finding.Session, now time.Time) {
	a.mu.Lock()
	for _, s := range sessions {
		delete(a.due, s.Source)
	}
	a.mu.Unlock()
	for _, entry := range entries {
		for _, w := range (News{At: now}).waitsAmong(sessions, entry) {
			a.note(w.session.Source, w.due)
		}
	}
}
