package crash

// A finding keeps the evidence of its first occurrences and its last, and the wording of the last. So once it has the
// first, an occurrence waits, and if enough like it follow it is only counted.

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
)

// sampled is how many occurrences are evidence at each end.
const sampled = finding.MaxEvidence / 2

// verdict is all that it takes to count a trace. It is the same for all those with one path.
type verdict struct {
	print fingerprint
	// key is the fingerprint's id.
	key    string
	words  []finding.Word
	framed bool
}

// run is a crash's latest occurrences in this batch. They have one key and one severity.
type run struct {
	key      string
	severity finding.Severity
	framed   bool
	// added counts those that went to the tally at once, and oldest is the time of the oldest of them.
	added  int
	oldest time.Time
	// waiting holds the last ones, which are not in the tally yet, oldest first.
	waiting []waiting
	// newest is the newest of those that were only counted. It lends its wording, unless one that waits is as new.
	newest *trace
}

type waiting struct {
	trace *trace
	words []finding.Word
}

// count counts a crash for good.
func (f *Finder) count(env *fold.Env, t *trace) {
	t.retract(env)
	v := f.cacheFor(env).verdictOn(env, t)
	i := f.Known.runOf(v, t)
	if i >= 0 && f.Known[i].run.added >= sampled && !t.Start.Time.Before(f.Known[i].run.oldest) {
		f.Known.postpone(env, i, v, t)
		return
	}
	r := &run{key: v.key, severity: t.severity(), framed: v.framed, added: 1, oldest: t.Start.Time}
	if i >= 0 {
		ended := f.Known[i].run
		r.added += ended.added
		if ended.oldest.Before(r.oldest) {
			r.oldest = ended.oldest
		}
	}
	t.fill(env)
	env.Add(f.Known.place(env, t))
	if entry := &f.Known[len(f.Known)-1]; !v.print.partOf(entry.Print) {
		entry.run = r
	}
}

func (c *cache) verdictOn(env *fold.Env, t *trace) *verdict {
	judge := func() *verdict {
		t.fill(env)
		p := t.identity(isOwn).fingerprint()
		framed := len(t.Frames) > 0 || slices.ContainsFunc(t.Others, func(c cause) bool { return len(c.Frames) > 0 })
		return &verdict{print: p, key: p.id(), words: t.words(env.Redactor), framed: framed}
	}
	if t.path == 0 {
		return judge()
	}
	return memoized(&c.verdicts, t.path, 0, judge)
}

// runOf returns the index of the crash whose run a trace belongs to, but for its time, or -1.
func (m memory) runOf(v *verdict, t *trace) int {
	for i := range slices.Backward(m) {
		r := m[i].run
		if r != nil && r.key == v.key && r.severity == t.severity() && r.framed == v.framed && !v.print.partOf(m[i].Print) {
			return i
		}
	}
	return -1
}

// postpone adds a trace to the run of the crash at i, which becomes the one that was seen last.
func (m memory) postpone(env *fold.Env, i int, v *verdict, t *trace) {
	last := len(m) - 1
	if i < last {
		moved := m[i]
		copy(m[i:], m[i+1:])
		m[last] = moved
	}
	k, r := &m[last], m[last].run
	if len(r.waiting) == sampled {
		first := r.waiting[0].trace
		env.AddBare(k.ID, first.Start.Time, r.waiting[0].words)
		if r.newest == nil || !first.Start.Time.Before(r.newest.Start.Time) {
			first, r.newest = r.newest, first
		}
		if first != nil {
			first.recycle()
		}
		r.waiting = slices.Delete(r.waiting, 0, 1)
	}
	k.Print, r.waiting = v.print, append(r.waiting, waiting{t, v.words})
}

// settle ends the runs of a finding.
func (m memory) settle(env *fold.Env, id string) {
	for i := range m {
		if m[i].ID == id {
			m[i].settle(env)
		}
	}
}

// settle ends the crash's run, and adds the occurrences that wait to the tally.
func (k *known) settle(env *fold.Env) {
	if k.run == nil {
		return
	}
	if t := k.run.newest; t != nil {
		f := k.word(env, t)
		f.Count, f.Evidence, f.Slots = 0, nil, nil
		env.Add(f)
	}
	for _, w := range k.run.waiting {
		env.Add(k.word(env, w.trace))
	}
	k.run = nil
}

// word returns a trace as one occurrence of the crash, which takes its wording.
func (k *known) word(env *fold.Env, t *trace) finding.Finding {
	t.fill(env)
	f, _ := t.occurrence(env.Redactor)
	f.ID, k.Title, k.Remedy, k.Location = k.ID, f.Title, f.Remedy, f.Location
	return f
}
