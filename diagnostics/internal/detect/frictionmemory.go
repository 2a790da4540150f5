package detect

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxObstacles bounds what one session remembers. The oldest makes room.
const maxObstacles = 16

type frictionMemory struct {
	Met []obstacle `json:"met,omitempty"`
}

// obstacle is one session's meetings with one obstacle.
type obstacle struct {
	// Sort is an index into obstacleRules.
	Sort    int         `json:"sort"`
	Subject redact.Text `json:"subject"`
	// Calls counts the failures, and Last is the newest.
	Calls int64            `json:"calls"`
	Last  finding.Evidence `json:"last"`
	// Failed, Worked and Said are as in [finding.Attempt]. For a fault of the set-up, Failed is the setting, if that is known.
	Failed redact.Text `json:"failed,omitzero"`
	Worked redact.Text `json:"worked,omitzero"`
	Said   redact.Text `json:"said,omitzero"`
	// Detours counts the calls between a failure and its workaround. Tokens and Lost cover those and the failures.
	Detours int64         `json:"detours,omitempty"`
	Tokens  int64         `json:"tokens,omitempty"`
	Lost    time.Duration `json:"lost,omitempty"`
	Search  *search       `json:"search,omitempty"`
}

func (o *obstacle) rule() *obstacleRule { return &obstacleRules[o.Sort] }

func (o *obstacle) is(other obstacle) bool {
	return o.rule().name == other.rule().name && o.Subject == other.Subject
}

// add takes in other meetings with the same obstacle.
func (o *obstacle) add(other obstacle) {
	o.Calls += other.Calls
	o.Detours += other.Detours
	o.Tokens += other.Tokens
	o.Lost += other.Lost
	if o.Worked.IsZero() && !other.Worked.IsZero() {
		o.Failed, o.Worked = other.Failed, other.Worked
	}
	if other.Last.Time.After(o.Last.Time) {
		o.Last = other.Last
	}
}

func (f *frictionMemory) watch(m *moment) {
	if m.Copied {
		return
	}
	if m.Type == transcript.Setup {
		f.watchSetup(m)
		return
	}
	var met obstacle
	found := false
	if m.Finished != nil {
		met, found = findObstacle(m)
	}
	for i := range slices.Backward(f.Met) {
		if f.Met[i].Search != nil && !f.Met[i].follow(m, found || m.Outcome != transcript.Succeeded) {
			f.Met = slices.Delete(f.Met, i, i+1)
		}
	}
	if !found {
		return
	}
	if met.rule().part != 0 {
		met.Failed = redact.Text{}
	} else if met.Said.IsZero() {
		met.Lost = min(max(m.Time.Sub(m.Finished.Start.Time), 0), longestStep)
		met.Search = &search{Since: m.Time}
	}
	f.remember(met)
}

func (f *frictionMemory) watchSetup(m *moment) {
	if m.Outcome == transcript.Succeeded && len(f.Met) == 0 {
		return
	}
	met := obstacle{
		Sort:    slices.IndexFunc(obstacleRules, func(r obstacleRule) bool { return r.part == m.Part }),
		Subject: session.Label(m.Env.Redactor, m.ID), Calls: 1,
	}
	if m.Outcome == transcript.Succeeded {
		f.Met = slices.DeleteFunc(f.Met, met.is)
	} else if !met.Subject.IsZero() {
		met.Failed, met.Last = session.Label(m.Env.Redactor, m.Call), m.Evidence()
		f.remember(met)
	}
}

func (f *frictionMemory) remember(met obstacle) {
	if i := slices.IndexFunc(f.Met, met.is); i >= 0 {
		met.add(f.Met[i])
		f.Met = slices.Delete(f.Met, i, i+1)
	}
	f.Met = newest(append(f.Met, met), maxObstacles)
}
