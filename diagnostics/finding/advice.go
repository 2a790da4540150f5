package finding

// Advice puts text from transcripts into what agents obey. So it is a fixed sentence around a command or a path, and
// those must pass Advisable.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// AgreeingSessions is how many sessions must have found a workaround before it is advised on their word alone.
const AgreeingSessions = 2

// Workaround is a way past an obstacle that some sessions found.
type Workaround struct {
	// Wrong and Right are what failed and what worked, without the last arguments that they share.
	Wrong, Right redact.Text
	// Example is one session's attempt in full.
	Example  Attempt
	Sessions int
}

// Workarounds returns the ways that were found, the most common first.
func (l *Lesson) Workarounds() []Workaround {
	var ways []Workaround
	for _, a := range l.Attempts {
		if a.Worked.IsZero() {
			continue
		}
		wrong, right := l.shorten(a)
		i := slices.IndexFunc(ways, func(w Workaround) bool { return w.Right == right })
		if i < 0 {
			i = len(ways)
			ways = append(ways, Workaround{Wrong: wrong, Right: right, Example: a})
		}
		ways[i].Sessions++
	}
	slices.SortStableFunc(ways, func(a, b Workaround) int { return cmp.Compare(b.Sessions, a.Sessions) })
	return ways
}

// shorten turns `python a.py` and `python3 a.py` into `python` and `python3`. What failed ends with the word that was
// missing, and what worked loses the arguments that followed that.
func (l *Lesson) shorten(a Attempt) (wrong, right redact.Text) {
	failed, worked := a.Failed.Fields(), a.Worked.Fields()
	end := len(failed)
	if i := slices.IndexFunc(failed, l.isSubject); i >= 0 {
		end = i + 1
	}
	for rest := failed[end:]; len(rest) > 0 && len(worked) > 1 && rest[len(rest)-1] == worked[len(worked)-1]; {
		rest, worked = rest[:len(rest)-1], worked[:len(worked)-1]
	}
	return redact.Join(failed[:end], " "), redact.Join(worked, " ")
}

// isSubject reports whether a command's word is what was missing.
func (l *Lesson) isSubject(word redact.Text) bool {
	name, _, _ := strings.Cut(word.String(), "=")
	return strings.HasSuffix(" "+l.Subject.String(), " "+name)
}

// Advice returns the line to add to a project's agent instructions, or the zero text if rules cannot write one. The
// lesson may be nil.
func (l *Lesson) Advice() redact.Text {
	if l == nil {
		return redact.Text{}
	}
	for _, way := range l.Workarounds() {
		if line := l.Advise(way); way.Sessions >= AgreeingSessions && !line.IsZero() {
			return line
		}
	}
	return l.Absence()
}

// Advise returns the line that recommends a workaround, or the zero text if that is not [Advisable]. A refused
// permission is somebody's decision, so no line tells how to get round it.
func (l *Lesson) Advise(way Workaround) redact.Text {
	switch {
	case l.Obstacle == MissingPermission || l.Obstacle == Refusal || !Advisable(way.Wrong.String()) || !Advisable(way.Right.String()):
		return redact.Text{}
	case l.Obstacle == MissingFile:
		return redact.Sprintf("There is no `%s`. Use `%s`.", way.Wrong, way.Right)
	}
	return redact.Sprintf("Run `%s`, not `%s`, which fails here.", way.Right, way.Wrong)
}

// Absence returns the line that says only what is missing, or the zero text. What one machine lacks is nothing to tell
// everyone who works on a project.
func (l *Lesson) Absence() redact.Text {
	elsewhere := func(a Attempt) bool { return slices.ContainsFunc(a.Worked.Fields(), l.isSubject) }
	if !Advisable(l.Subject.String()) || slices.ContainsFunc(l.Attempts, elsewhere) {
		return redact.Text{}
	}
	switch l.Obstacle {
	case MissingScript:
		return redact.Sprintf("This project has no script `%s`.", l.Subject)
	case MissingTarget:
		return redact.Sprintf("This project has no build target `%s`.", l.Subject)
	case MissingFlag:
		return redact.Sprintf("`%s` is not accepted here.", l.Subject)
	case MissingFile:
		return redact.Sprintf("There is no `%s`.", l.Subject)
	}
	return redact.Text{}
}
