package crash

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// identityFrames bounds the in-app frames of an identity: enough to see a recursion repeat.
const identityFrames = 16

// identity is the part of a trace that it is grouped by.
type identity struct {
	runtime            string
	kind, message, top redact.Text
	// frames are the root's in-app ones. Outer stands in if there are none: those of the nearest wrapper that has some,
	// or a place that the runtime names.
	frames, outer []finding.Location
	// racing says that frames holds one frame for each side of a race, in no fixed order.
	racing bool
}

func isOwn(f frame) bool { return !f.Library }

func (c *cause) locations(counts func(frame) bool) []finding.Location {
	var found []finding.Location
	for _, f := range c.Frames {
		if len(found) < identityFrames && counts(f) {
			found = append(found, f.Location)
		}
	}
	return found
}

// identity takes the frames that count as in-app.
func (t *trace) identity(counts func(frame) bool) identity {
	id := identity{runtime: t.Runtime, kind: t.Type, message: t.Message, top: t.Top, frames: t.locations(counts), outer: t.Outer, racing: t.Racing}
	if t.Racing && len(t.Others) > 0 {
		other := t.Others[0].locations(counts)
		id.frames = slices.Concat(id.frames[:min(len(id.frames), 1)], other[:min(len(other), 1)])
	}
	for i := 0; i < len(t.Others) && len(id.frames) == 0; i++ {
		if outer := t.Others[i].locations(counts); t.Others[i].Role == finding.Wrapper && len(outer) > 0 {
			id.outer = outer
			break
		}
	}
	return id
}

// formerIDs returns the other ids under which this crash may have been stored: before its code was known to be the
// program's, and by the release that kept no traces.
func (t *trace) formerIDs(present string) []string {
	unclaimed := t.identity(func(f frame) bool { return !f.Library && !f.Claimed })
	ids := []string{unclaimed.fingerprint().id(), t.tracelessID()}
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == present })
}

// tracelessID is the id that the release which kept no traces gave to a crash. It took pseudo-files for the program's
// own, the first exception of any Python chain for the root, and no more than keyFrames functions.
func (t *trace) tracelessID() string {
	counts := func(f frame) bool {
		file := f.File.String()
		return !f.Library && !f.Claimed || isPseudoFile(file) && !strings.HasPrefix(file, "<frozen ")
	}
	id := t.identity(counts)
	if t.Runtime == "python" {
		handled := func(c cause) bool { return c.Role == finding.Handled }
		printed := slices.DeleteFunc(slices.Clone(t.Others), func(c cause) bool { return !handled(c) })
		printed = slices.Concat(printed, []cause{t.cause}, slices.DeleteFunc(slices.Clone(t.Others), handled))
		first := printed[0]
		id.kind, id.message, id.frames, id.outer = first.Type, first.Message, first.locations(counts), nil
		if len(first.Frames) > 0 {
			id.top = first.Frames[0].Function
		}
		for _, later := range slices.Backward(printed[1:]) {
			id.outer = append(id.outer, later.locations(counts)...)
		}
	}
	p := id.fingerprint()
	p.Callers = ""
	return p.id()
}
