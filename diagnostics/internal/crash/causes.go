package crash

import (
	"cmp"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Of a cause that is too long, the first innerFrames and the last outerFrames always stay.
const innerFrames, outerFrames = 16, 8

// frame is one call in a cause.
type frame struct {
	finding.Location
	// Library says that it is not the program's own code.
	Library bool `json:"library,omitempty"`
	// Claimed says that it looks like a library's, but is known to be the program's.
	Claimed bool `json:"claimed,omitempty"`
	// Omitted counts the frames that were dropped between it and the one before.
	Omitted int `json:"omitted,omitempty"`
}

// cause is one exception or stack. Its frames are innermost first.
type cause struct {
	Role    finding.Role `json:"role,omitempty"`
	Type    redact.Text  `json:"type,omitzero"`
	Message redact.Text  `json:"message,omitzero"`
	Frames  []frame      `json:"frames,omitempty"`
}

func (c *cause) appFrames() (count int) {
	for i := range c.Frames {
		if !c.Frames[i].Library {
			count++
		}
	}
	return count
}

// current returns the cause that takes the next frames, or nil if they are not kept.
func (t *trace) current() *cause {
	switch {
	case !t.Settled:
		return &t.cause
	case t.Aside > 0 && t.Aside <= len(t.Others):
		return &t.Others[t.Aside-1]
	}
	return nil
}

// because starts a root that lies under the one read so far.
func (t *trace) because(r row, kind, message string) {
	t.demote(finding.Wrapper)
	t.Type, t.Message, t.Wordy = r.name(kind), r.message(message), true
	t.quote(r)
}

// demote gives the root another role, and leaves an empty root to be read. A wrapper goes before the others.
func (t *trace) demote(role finding.Role) {
	if old := t.cause; !old.Type.IsZero() || len(old.Frames) > 0 {
		old.Role = role
		if role == finding.Wrapper {
			t.Others = slices.Insert(t.Others, 0, old)
		} else {
			t.Others = append(t.Others, old)
		}
	}
	if len(t.Others) == finding.MaxTraceCauses {
		t.Others = slices.Delete(t.Others, len(t.Others)/2, len(t.Others)/2+1)
		t.Dropped++
	}
	t.cause, t.Top, t.Settled, t.Aside = cause{}, redact.Text{}, false, 0
}

// setAside keeps the frames read so far under a label, since they turn out not to be the root's.
func (t *trace) setAside(label redact.Text) {
	kind, message := t.Type, t.Message
	if len(t.Frames) > 0 {
		t.Type, t.Message = label, redact.Text{}
		t.demote(finding.Related)
	}
	t.Type, t.Message, t.Unplaced = kind, message, false
}

// aside ends the root, and starts another cause that takes the next frames.
func (t *trace) aside(r row, role finding.Role, kind, message string) {
	t.settle()
	if len(t.Others) == finding.MaxTraceCauses-1 {
		t.Dropped++
		return
	}
	t.Others = append(t.Others, cause{Role: role, Type: r.name(kind), Message: r.message(message)})
	t.Aside = len(t.Others)
}

// settle ends the root. The next frames are not kept.
func (t *trace) settle() { t.Settled, t.Aside, t.Unplaced = true, 0, false }

// frame takes the current cause's next frame outwards. InApp is what the runtime's own rules make of it.
func (t *trace) frame(r row, function, file string, line int, inApp bool) {
	t.Wordy, t.Unplaced = false, false
	c := t.current()
	if c == nil {
		return
	}
	f := r.frame(function, file, line, inApp)
	if !t.Settled && (len(c.Frames) == 0 || !f.Library && c.appFrames() < quotedFrames) {
		t.quote(r)
	}
	if !t.Settled && t.Top.IsZero() {
		t.Top = f.Function
	}
	c.Frames = append(c.Frames, f)
	t.trim()
}

// innerFrame takes the next frame of a trace that is printed from the outside in, and reports whether it is an in-app
// frame of the root.
func (t *trace) innerFrame(r row, function, file string, line int, inApp bool) bool {
	c := t.current()
	if c == nil {
		return false
	}
	f := r.frame(function, file, line, inApp)
	if !t.Settled {
		t.Top = f.Function
	}
	c.Frames = slices.Insert(c.Frames, 0, f)
	t.trim()
	return !t.Settled && !f.Library
}

// lastFrame returns the frame that was taken last, or nil.
func (t *trace) lastFrame() *frame {
	c := t.current()
	if c == nil || len(c.Frames) == 0 {
		return nil
	}
	return &c.Frames[len(c.Frames)-1]
}

// place completes a frame whose file is on a line of its own.
func (t *trace) place(r row, file string, line int, inApp bool) {
	last := t.lastFrame()
	if !t.Unplaced || last == nil {
		return
	}
	omitted := last.Omitted
	*last = r.frame(last.Function.String(), file, line, inApp && !last.Library && !last.Claimed)
	last.Omitted, t.Unplaced = omitted, false
	if !t.Settled && !last.Library && t.appFrames() <= quotedFrames {
		t.quote(r)
	}
}

// trim keeps the trace within its limit. It drops a frame from the middle of the longest cause, a library's if it can.
func (t *trace) trim() {
	longest, total := &t.cause, len(t.Frames)
	for i := range t.Others {
		total += len(t.Others[i].Frames)
		if len(t.Others[i].Frames) > len(longest.Frames) {
			longest = &t.Others[i]
		}
	}
	if total <= finding.MaxTraceFrames {
		return
	}
	frames := longest.Frames
	first, last := min(innerFrames, len(frames)/3), len(frames)-1-min(outerFrames, len(frames)/3)
	drop := last
	for i := last; i >= first; i-- {
		if frames[i].Library {
			drop = i
			break
		}
	}
	frames[drop+1].Omitted += frames[drop].Omitted + 1
	longest.Frames = slices.Delete(frames, drop, drop+1)
}

func (r row) frame(function, file string, line int, inApp bool) frame {
	claimed := !inApp && !isPseudoFile(file) && r.in.owns(function, file)
	return frame{Location: r.location(function, file, line), Library: !inApp && !claimed, Claimed: claimed}
}

func (r row) location(function, file string, line int) finding.Location {
	return finding.Location{Function: r.name(function), File: r.name(file), Line: line}
}

var roleOrder = []finding.Role{finding.Root, finding.Wrapper, finding.Handled, finding.Related}

// data returns the trace as findings hold it, or nil if it has no frame. The result shares nothing with t.
func (t *trace) data() *finding.Trace {
	data, frames := &finding.Trace{OmittedCauses: t.Dropped}, 0
	for _, c := range append([]cause{t.cause}, t.Others...) {
		if c.Role != "" && c.Type.IsZero() && len(c.Frames) == 0 {
			continue
		}
		shown := finding.Cause{Role: cmp.Or(c.Role, finding.Root), Type: c.Type, Message: c.Message, Frames: make([]finding.Frame, len(c.Frames))}
		for i, f := range c.Frames {
			shown.Frames[i] = finding.Frame{Location: f.Location, InApp: !f.Library, OmittedAbove: f.Omitted}
		}
		data.Causes = append(data.Causes, shown)
		frames += len(c.Frames)
	}
	if frames == 0 {
		return nil
	}
	slices.SortStableFunc(data.Causes, func(a, b finding.Cause) int {
		return slices.Index(roleOrder, a.Role) - slices.Index(roleOrder, b.Role)
	})
	return data
}
