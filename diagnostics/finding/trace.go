package finding

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The limits of a Trace. What exceeds them is counted in Frame.OmittedAbove and Trace.OmittedCauses.
const (
	MaxTraceFrames = 256
	MaxTraceCauses = 16
)

// Trace is one occurrence of a crash, as data.
type Trace struct {
	// Causes starts with the root, which the crash is grouped by. Its wrappers follow from the inside out.
	Causes []Cause `json:"causes"`
	// OmittedCauses counts the exceptions and other threads' stacks that the log has and Causes does not.
	OmittedCauses int `json:"omitted_causes,omitempty"`
}

// Role says how a cause belongs to its trace.
type Role string

// The roles.
const (
	// Root is the failure itself.
	Root Role = "root"
	// Wrapper was raised because of the cause before it.
	Wrapper Role = "wrapper"
	// Handled was being handled when the root was raised, and did not cause it.
	Handled Role = "context"
	// Related is any other exception or stack, such as a group's other member or the stack that freed the memory.
	Related Role = "related"
)

// Cause is one exception or stack of a trace.
type Cause struct {
	Role    Role        `json:"role"`
	Type    redact.Text `json:"type"`
	Message redact.Text `json:"message"`
	// Frames is innermost first, whichever way the runtime prints them.
	Frames []Frame `json:"frames"`
}

// Frame is one call. Any part of its Location may be unknown.
type Frame struct {
	Location
	// InApp says that it is the program's own code.
	InApp bool `json:"in_app"`
	// OmittedAbove counts the frames that are left out between this one and the one before it.
	OmittedAbove int `json:"omitted_above,omitempty"`
}

// Frames returns the frames of the root and then those of its wrappers. A nil Trace has none.
func (t *Trace) Frames() []Frame {
	if t == nil {
		return nil
	}
	var frames []Frame
	for _, c := range t.Causes {
		if c.Role == Root || c.Role == Wrapper {
			frames = append(frames, c.Frames...)
		}
	}
	return frames
}

// SameRoot reports whether two traces fail with the same type in the same function, in-app or not.
func (t *Trace) SameRoot(other *Trace) bool {
	root := func(t *Trace) (kind, function redact.Text) {
		if len(t.Causes) > 0 {
			kind = t.Causes[0].Type
		}
		if frames := t.Frames(); len(frames) > 0 {
			function = frames[0].Function
		}
		return kind, function
	}
	kind, function := root(t)
	otherKind, otherFunction := root(other)
	return kind == otherKind && function == otherFunction
}

// Brief returns the trace with at most limit frames of each cause: its top one and then the in-app ones, or in a trace
// with no in-app frame the top ones. The outermost frames go without a count.
func (t *Trace) Brief(limit int) *Trace {
	if t == nil {
		return nil
	}
	foreign := !slices.ContainsFunc(t.Frames(), func(f Frame) bool { return f.InApp })
	brief := &Trace{OmittedCauses: t.OmittedCauses}
	for _, c := range t.Causes {
		all, omitted := c.Frames, 0
		c.Frames = []Frame{}
		for i, f := range all {
			omitted += f.OmittedAbove
			if len(c.Frames) == limit || i > 0 && !f.InApp && !foreign {
				omitted++
				continue
			}
			f.OmittedAbove, omitted = omitted, 0
			c.Frames = append(c.Frames, f)
		}
		brief.Causes = append(brief.Causes, c)
	}
	return brief
}
