package diagnostics

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// lull puts a family that has just been judged into the next index, if all of it may lie dormant.
func (j *judgement) lull(family []*source, cases []*detect.Case) {
	if j.archive == nil {
		return
	}
	var since time.Time
	advance := func(to time.Time) {
		if to.After(since) {
			since = to
		}
	}
	for _, c := range cases {
		quiet, ok := c.QuietSince()
		if !ok {
			return
		}
		advance(quiet)
	}
	sleepers := make([]sleeper, len(family))
	for i, src := range family {
		var ok bool
		if sleepers[i], ok = j.sleeperOf(src); !ok {
			return
		}
		for _, skip := range src.summary.Skipped {
			advance(skip.At.Add(skipsShownFor))
		}
	}
	since = since.Truncate(time.Second).Add(time.Second)
	if !detect.Dormant(since, j.settings.Now, j.sleeps) {
		return
	}
	for _, e := range sleepers {
		e.since = since.Unix()
		j.lulled.sleepers = append(j.lulled.sleepers, e)
		if folder := lockings[e.format].folder; folder != nil && folder(e.key) != "" {
			j.lulled.locks[lockFolder{e.format, folder(e.key)}] = true
		}
	}
}

// sleeperOf returns false unless the source is a file that is gone, or was read to its end without a word.
func (j *judgement) sleeperOf(src *source) (sleeper, bool) {
	e := sleeper{key: src.key(), format: src.summary.Format, names: src.names, traits: isCovered, judged: true}
	e.set(isPrivate, j.Private[e.key])
	e.set(isGone, src.summary.Gone)
	locking, known := lockings[e.format]
	switch {
	case !j.Settled[e.key] || src.summary.Row != "" || src.namedIn(j.hostedNames):
		return e, false
	case src.summary.Gone:
		return e, src.file == nil
	case src.file == nil || src.cursor.Held || src.cursor.SkippedHead().Bytes > 0 || !src.cursor.Unchanged(*src.file, tail.Options{}):
		return e, false
	case !known && formatNamed(e.format).Writer != nil:
		return e, false
	}
	e.stamp = src.file.Stamp(locking.beside)
	return e, e.stamp != 0
}

// lullOld puts a transcript that was too old on first sight into the next index. Most of a long-used home is such.
func (j *judgement) lullOld(src *source) {
	if j.archive == nil || src.saved.Summary != nil || src.shelved || src.file == nil || src.file.Info == nil {
		return
	}
	e := sleeper{key: src.key(), size: size(src.file.Info), stamp: src.file.Stamp(false), traits: isOld | isCovered, judged: true}
	e.set(isPrivate, j.Private[e.key])
	if e.stamp != 0 && j.undisturbed(&e, src.file) && src.damage == nil && j.databaseFormat(e.key) == nil && (agentAt(e.key) != nil || mayLookOld(e.key)) {
		j.lulled.sleepers = append(j.lulled.sleepers, e)
	}
}

// markDormant adds to the verdict what is known of the sources that were not judged.
func (j *judgement) markDormant() {
	for e := range j.dormant.all {
		if e.is(isPrivate) {
			j.Private[e.key] = true
		}
		if !e.is(isCovered) {
			continue
		}
		if j.Covered[e.key] = true; !e.is(isOld) {
			j.Settled[e.key] = true
		}
		if e.is(isGone) {
			j.Gone[e.key] = true
		}
	}
}
