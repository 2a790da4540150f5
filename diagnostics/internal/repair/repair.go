// Package repair writes a mended copy of a session under a new id, beside the original, which it only reads.
//
// [Prepare] mends the session once without writing, to learn what would change, and [Plan.Write] does it again into
// files. One line is in memory at a time. Each record of a copy gains the key [transcript.CopiedFrom], by which later
// scans know it for history that is counted elsewhere; every other byte that needs no mending stays as it is.
package repair

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/hook"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// ErrNothingToMend is the error for a session that a copy would not improve.
var ErrNothingToMend = errors.New("a copy would mend nothing")

// Plan is what a repair will do.
type Plan struct {
	Session finding.Session
	// NewID is the copy's. It follows from the original's state, so a second repair finds the first one's copy.
	NewID string
	// Done says that the copy is already there.
	Done bool
	// Changes says what the copy mends, and Losses what it cannot hold.
	Changes, Losses []redact.Text
	// Path is where its transcript goes, and SideFiles counts the other files that are copied with it.
	Path      redact.Text
	SideFiles int
	// MayBeOpen says that nothing shows whether a process has the session.
	MayBeOpen bool
	// Command resumes the copy.
	Command redact.Text

	format *transcript.Format
	// writer looks for the process that has the session now.
	writer func() transcript.Writer
	// files ends with the session's own transcript.
	files   []*file
	folders []entry
	// refusal is the provider's error, and refused what it blames. lastReply is the offset of the last answer, up to
	// which the provider has accepted the history.
	refusal   redact.Text
	refused   transcript.Refusal
	lastReply int64
	cutOff    bool
}

// Prepare reads a session, and plans its copy. The session is one that a scan has seen, or has only its Source set.
func Prepare(ctx context.Context, settings source.Settings, of finding.Session) (*Plan, error) {
	p := &Plan{}
	if err := p.diagnose(ctx, settings, of); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkSort(), p.checkClosed()); err != nil {
		return nil, err
	}
	if err := p.listFiles(); err != nil {
		return nil, err
	}
	total := &tally{}
	for _, f := range p.files {
		if err := f.survey(ctx); err != nil {
			return nil, err
		}
		if f.transcript {
			if err := f.mend(ctx, io.Discard, total); err != nil {
				return nil, err
			}
		}
	}
	if !p.helps(total) {
		return nil, p.nothingToMend(total)
	}
	_, err := os.Lstat(p.main().target)
	p.Done = err == nil
	p.Changes, p.Losses = total.changes(p.refused), slices.Concat(total.losses(settings.Redactor), p.Losses)
	p.Path, p.SideFiles = settings.Redactor.Path(p.main().target), len(p.files)-1
	p.Command = settings.Redactor.Text(strings.TrimSuffix(p.Session.Command.String(), p.Session.ID) + p.NewID)
	return p, nil
}

func (p *Plan) main() *file { return p.files[len(p.files)-1] }

// diagnose has the rules read the session, so that a repair mends just what a report blames.
func (p *Plan) diagnose(ctx context.Context, settings source.Settings, of finding.Session) error {
	settings.Paths, settings.Home, settings.All, settings.Probe = nil, "", true, false
	s := scan.New(settings, nil, scan.DefaultLimits)
	if err := s.Discover(nil); err != nil {
		return err
	}
	s.Observe = func(_ string, step *session.Step, _ session.Change) {
		switch {
		case step.Thread != "":
		case step.Type == transcript.Reply:
			p.lastReply = step.Line.Offset
		case step.Type == transcript.ChainBroken:
			p.cutOff = step.Count > 0
		}
	}
	if _, err := s.ReadTranscript(ctx, of.Source, agents.Named(of.Agent), nil); err != nil {
		return err
	}
	id := cmp.Or(of.ID, s.MainSession(of.Source))
	sessions := s.Judge().Sessions
	i := slices.IndexFunc(sessions, func(s finding.Session) bool { return s.ID == id })
	if i < 0 {
		return fmt.Errorf("session %s is no longer in %s: `snagwatch scan` brings the list of sessions up to date", id, of.Source)
	}
	p.Session, p.format = sessions[i], agents.Named(sessions[i].Agent)
	thread, err := s.Thread(p.Session)
	if err != nil {
		return err
	}
	p.refusal, p.refused = thread.Refusal()
	p.writer = func() (lock transcript.Writer) {
		if p.format.Locks.Writer != nil {
			lock = p.format.Locks.Writer(of.Source, id)
		}
		return hook.Folder(settings.Hooks).Writer(settings.Redactor, p.format, &session.Tree{Summary: &thread.Summary}, of.Source, lock)
	}
	return nil
}

// checkSort refuses the sessions of which no copy could be resumed.
func (p *Plan) checkSort() error {
	s := p.Session
	switch {
	case s.Parent != "":
		return fmt.Errorf("%s is a sub-agent, which is not resumed on its own: name the session that started it, %s", s.ID, s.Parent)
	case p.format.Database != nil:
		return fmt.Errorf("%s keeps its sessions in a database, to which snagwatch never writes: "+
			"undo or fork the session in %[1]s, or start a new one from `snagwatch checkpoint %s`", s.Agent, s.ID)
	case !p.format.Repairs(s.Source):
		return fmt.Errorf("an older %s wrote this session as one JSON document, which cannot be repaired: "+
			"start a new session from `snagwatch checkpoint %s`", s.Agent, s.ID)
	case !slices.ContainsFunc(p.format.Transcripts, func(glob string) bool { return tail.MatchesAny([]string{"**/" + glob}, s.Source) }):
		return fmt.Errorf("%s would not find a copy beside %s: put the file back where %[1]s keeps its sessions, under the name that it had", s.Agent, s.Source)
	}
	return nil
}

// checkClosed refuses a session that a live process holds.
func (p *Plan) checkClosed() error {
	writer := p.writer()
	p.MayBeOpen = writer.Life == probe.Unknown && (writer.Path != "" || p.format.Locks.Writer == nil)
	if writer.Life != probe.Alive {
		return nil
	}
	holder := p.Session.Agent
	if writer.PID != 0 {
		holder = fmt.Sprintf("%s (process %d)", holder, writer.PID)
	}
	return fmt.Errorf("%s still has this session open, and a copy would miss what it writes next: exit it, then run this again", holder)
}

// helps reports whether the copy would resume better than the original.
func (p *Plan) helps(t *tally) bool {
	for damage, count := range t.damage {
		if count > 0 && p.format.Repair.Mends(transcript.Damage(damage)) {
			return true
		}
	}
	return p.cutOff && t.relinked > 0 || t.cured() > 0
}

func (p *Plan) nothingToMend(t *tally) error {
	reason := "its records are whole, and the provider has refused none of them"
	switch {
	case !p.refusal.IsZero():
		reason = fmt.Sprintf("the last error blames nothing that a copy could do without (%s); "+
			"`snagwatch checkpoint %s` prints a note for a new session", p.refusal, p.Session.ID)
	case len(t.lost) > 0:
		reason = fmt.Sprintf("what line %d held cannot be recovered, and %s resumes without it", t.lost[0].line, p.Session.Agent)
	case t.damage != (damageCounts{}):
		reason = fmt.Sprintf("%s reads past the damage in it", p.Session.Agent)
	}
	return fmt.Errorf("%w in session %s: %s", ErrNothingToMend, p.Session.ID, reason)
}

// newID returns a UUID that stands for a session as it is now. If the agent's ids start with a time, so does this one.
func newID(format *transcript.Format, id string, info os.FileInfo) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", id, info.Size(), info.ModTime().UnixNano()))
	made, version := uuid.UUID(sum[:16]), byte(4)
	if format.TimePrefix > 0 {
		copy(made[:], binary.BigEndian.AppendUint64(nil, uint64(info.ModTime().UnixMilli()))[2:])
		version = 7
	}
	made[6], made[8] = made[6]&0x0f|version<<4, made[8]&0x3f|0x80
	return made.String()
}

// Write makes the copy, whole or not at all. It fails if the original has changed since [Prepare].
func (p *Plan) Write(ctx context.Context) error {
	s := &stage{name: p.Session.ID}
	defer s.close()
	for _, f := range p.files {
		if err := s.add(f.entry, func(w io.Writer) error { return f.copy(ctx, w) }); err != nil {
			return fmt.Errorf("no copy was made: %w", err)
		}
	}
	err := cmp.Or(p.checkClosed(), p.checkUnchanged(), ctx.Err())
	if err == nil {
		err = s.commit(p.folders)
	}
	if err != nil {
		return fmt.Errorf("no copy was made: %w", err)
	}
	return nil
}

func (p *Plan) checkUnchanged() error {
	for _, f := range p.files {
		now, err := os.Stat(f.path)
		if err != nil || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime()) {
			return fmt.Errorf("%s has changed meanwhile: exit %s, then run this again", f.path, p.Session.Agent)
		}
	}
	return nil
}
