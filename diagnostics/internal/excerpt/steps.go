package excerpt

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	// stepsWindow is how many bytes of a transcript are read on each side of a fault.
	stepsWindow = 1 << 20
	// A session that is one document or lies in a database is read whole: for at most wholeTimeout, and a document only
	// up to maxWholeBytes.
	wholeTimeout  = 3 * time.Second
	maxWholeBytes = 8 << 20
	// maxSteps bounds the steps that are returned, of which at most stepsAfter follow the fault.
	maxSteps, stepsAfter = 40, 2
)

var stepKinds = map[transcript.Type]finding.StepKind{
	transcript.Prompt: finding.PromptStep, transcript.CallStart: finding.CallStep, transcript.CallEnd: finding.ResultStep,
	transcript.ApprovalAsked: finding.WaitStep,
}

// LastSteps returns a session's last steps, oldest first, with a bounded read of its transcript.
func LastSteps(ctx context.Context, settings source.Settings, of finding.Session) ([]ContextLine, error) {
	return lastSteps(ctx, scan.New(settings, nil, scan.DefaultLimits), of, nil)
}

// stepRing keeps the last steps of one session.
type stepRing struct {
	id string
	// own holds the steps under the session's id. Unnamed holds those of the file's main thread under another, as when
	// the id stands only at the start of the file.
	own, unnamed []ContextLine
	added        int
}

func (r *stepRing) observe(id string, step *session.Step, _ session.Change) {
	list := &r.own
	if id != r.id {
		list = &r.unnamed
	}
	silent := step.Type == transcript.Request || step.Type == transcript.TurnEnd || step.Type == transcript.Reply && step.Text == ""
	if silent || id != r.id && step.Thread != "" {
		return
	}
	if evidence := step.Evidence(); !evidence.Text.IsZero() {
		trouble := step.Outcome != transcript.Succeeded || step.Type == transcript.Failure || step.Type == transcript.Retry
		*list = append((*list)[max(len(*list)+1-maxSteps, 0):], ContextLine{evidence, trouble, stepKinds[step.Type]})
		r.added++
	}
}

func (r *stepRing) steps() []ContextLine {
	if len(r.own) > 0 {
		return r.own
	}
	return r.unnamed
}

// lastSteps returns the steps up to the newest evidence in the session's transcript, or else up to its end.
func lastSteps(ctx context.Context, s *scan.Scan, of finding.Session, evidence []finding.Evidence) ([]ContextLine, error) {
	format, ring := agents.Named(of.Agent), &stepRing{id: of.ID}
	info, err := tail.Stat(of.Source)
	if format == nil || s.Config.Policy.Ignores(of.Source) {
		return nil, errors.ErrUnsupported
	}
	if err != nil || isDocument(of.Source) {
		if err == nil && info.Size() > maxWholeBytes {
			return nil, errors.ErrUnsupported
		}
		if err != nil && format.Database == nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, wholeTimeout)
		defer cancel()
		s.Config.All = true
		s.Observe = ring.observe
		if _, err := s.ReadTranscript(ctx, of.Source, format, nil); err != nil {
			return nil, err
		}
		return ring.steps(), nil
	}
	var fault *finding.Evidence
	for i, e := range evidence {
		if e.Path == s.Config.Redactor.Text(of.Source) && e.Offset > 0 && (fault == nil || e.Offset > fault.Offset) {
			fault = &evidence[i]
		}
	}
	if err := replay(s.Config, of.Source, format, info.Size(), fault, ring); err != nil {
		return nil, err
	}
	return ring.steps(), nil
}

// replay shows the ring the steps near a fault, or near the end if that is nil.
func replay(config *source.Config, path string, format *transcript.Format, size int64, fault *finding.Evidence, ring *stepRing) error {
	middle := size
	if fault != nil {
		middle = fault.Offset
	}
	window, err := readWindow(path, middle-stepsWindow, middle+stepsWindow)
	if err != nil {
		return err
	}
	if fault != nil && !slices.ContainsFunc(window, func(l windowLine) bool { return l.startsAt(fault.Offset) }) {
		return errChanged
	}
	t := detect.NewTranscript(format, path, middle > stepsWindow)
	t.Observe = ring.observe
	if err := t.Begin(format, path); err != nil {
		return err
	}
	env := &fold.Env{Redactor: config.Redactor, Now: config.Now, Modified: config.Now}
	upToFault := 0
	for _, line := range window {
		if line.offset > middle && ring.added >= upToFault+stepsAfter {
			break
		}
		t.Line(env, tail.Line{Text: []byte(line.text), Path: path, Offset: line.offset})
		if line.offset <= middle {
			upToFault = ring.added
		}
		// Evidence words a step and does not copy its record, so the record is known by its place and time.
		if fault != nil && line.startsAt(fault.Offset) && !t.Clock.IsZero() && !t.Clock.Equal(fault.Time) {
			return errChanged
		}
	}
	return nil
}

// documentSample is how much of a file tells whether it is one JSON document.
const documentSample = 64 << 10

func isDocument(path string) bool {
	sample, _ := readBetween(path, 0, documentSample) // an unreadable file fails again later
	return agents.RecogniseDocument(sample) != nil
}
