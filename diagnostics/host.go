package diagnostics

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
)

// The folder and files of PolyPilot, the app that hosts Copilot sessions.
const (
	hostFolder    = ".polypilot"
	hostContainer = "Library/Containers/com.microsoft.PolyPilot/Data"
	hostLog       = "event-diagnostics.log"
	hostRoster    = "active-sessions.json"
	hostHistory   = "chat_history.db"
	hostServer    = "server.pid"
	hostSettings  = "settings.json" // holds tokens

	hostLogFormat = "polypilot-log"
)

var hostFiles = []string{hostLog, hostRoster, hostHistory, hostServer, "crash.log", "crash.log.old"}

// snapshotFormats names the formats of the files that are read whole.
var snapshotFormats = map[string]string{hostRoster: "polypilot-sessions", hostHistory: "polypilot-history", hostServer: "polypilot-server"}

// snapshotFormat returns the format of one of PolyPilot's files that is read whole, or "". Their names are common ones,
// so the folder must be PolyPilot's too.
func snapshotFormat(path string) string {
	format, folder := snapshotFormats[filepath.Base(path)], filepath.Dir(path)
	if format == "" || filepath.Base(folder) != hostFolder && !exists(filepath.Join(folder, hostLog)) {
		return ""
	}
	return format
}

// lastStage is the stage of all sources but a host's and the databases. Only it is read in parallel.
const lastStage = 3

// stageOf orders the reading of sources.
func (s *Scan) stageOf(src *source) int {
	switch name := filepath.Base(src.key()); {
	case name == hostRoster || src.summary.Row != "":
		return 0
	case name == hostLog || src.summary.HostLog != nil:
		return 1
	case name == hostHistory || s.databaseFormat(src.key()) != nil:
		return 2
	}
	return lastStage
}

// readSnapshot reads one of PolyPilot's files whole, if it has changed. The server is probed in any case.
func (p *pass) readSnapshot(ctx context.Context, format string) error {
	s, name := p.summary, filepath.Base(p.key())
	if p.file.Info == nil {
		return p.missing()
	}
	stamp := stampOf(p.key())
	changed := stamp != s.Stamp || s.Gone || s.Format == ""
	if !changed && name != hostServer {
		p.settled = true
		return nil
	}
	var err error
	switch name {
	case hostRoster:
		s.Roster, err = boxed(polypilot.ReadRoster(&p.env, p.key()))
	case hostHistory:
		s.History, err = boxed(polypilot.ReadHistory(ctx, &p.env, p.key()))
	case hostServer:
		var previous polypilot.Server
		if s.Server != nil {
			previous = *s.Server
		}
		s.Server, err = boxed(polypilot.ReadServer(ctx, &p.env, p.key(), previous, p.settings.Probe))
	}
	if ctx.Err() != nil {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: p.file.Info.Size(), Reason: backlog})
		return nil
	}
	if err != nil {
		return err
	}
	if changed {
		p.reading.BytesRead = p.file.Info.Size()
	}
	s.Format, s.Stamp, s.Gone = format, stamp, false
	// A server that was not probed is not known to be up.
	p.summary, p.settled = s, name != hostServer || p.settings.Probe
	return p.commit()
}

func boxed[T any](value T, err error) (*T, error) { return &value, err }

// rosterBeside returns a copy of the roster in a file's folder, without the excluded projects. It may be empty.
func (s *Scan) rosterBeside(path string) *polypilot.Roster {
	var roster polypilot.Roster
	if src := s.sources[filepath.Join(filepath.Dir(path), hostRoster)]; src != nil && src.summary.Roster != nil && !src.summary.Gone {
		roster = *src.summary.Roster
		roster.Entries = slices.Clone(roster.Entries)
	}
	roster.Exclude(s.policy.exclude.hasFolder)
	return &roster
}

// hostLogFolder folds PolyPilot's log.
type hostLogFolder struct {
	log    *polypilot.Log
	roster *polypilot.Roster
}

func (h hostLogFolder) Line(env *fold.Env, line tail.Line) { h.log.Line(env, h.roster, line) }
func (hostLogFolder) Flush(*fold.Env) error                { return nil }

// hosts returns each PolyPilot folder's files.
func (s *Scan) hosts(sources []*source) map[string]*polypilot.Home {
	homes := map[string]*polypilot.Home{}
	home := func(src *source) *polypilot.Home {
		folder := filepath.Dir(src.key())
		if homes[folder] == nil {
			homes[folder] = &polypilot.Home{}
		}
		return homes[folder]
	}
	for _, src := range sources {
		switch part := &src.summary; {
		case part.Gone:
		case part.HostLog != nil:
			home(src).Log, home(src).LogSource = part.HostLog, src.key()
		case part.Roster != nil:
			home(src).Roster, home(src).RosterSource = s.rosterBeside(src.key()), src.key()
		case part.History != nil:
			home(src).History, home(src).HistorySource = part.History, src.key()
		case part.Server != nil:
			home(src).Server, home(src).ServerSource = part.Server, src.key()
		}
	}
	return homes
}

// judgeHost holds a host's records against the transcripts of its sessions.
func (s *Scan) judgeHost(folder string, home *polypilot.Home, transcripts map[string]*source) []finding.Condition {
	r := s.settings.Redactor
	return home.Judge(r, s.settings.Now, func(id string) (polypilot.Transcript, bool) {
		src := transcripts[id]
		if src == nil {
			// Only a session folder that is there, and empty of events, shows that nothing is being saved.
			path := copilot.Path(filepath.Join(filepath.Dir(folder), copilot.Format.Folder), id)
			missing := tail.IsAbsent(path) && exists(filepath.Dir(path)) && !s.policy.unread(path)
			return polypilot.Transcript{}, missing
		}
		main := src.summary.Transcript.Main()
		var lastPrompt time.Time
		if len(main.Prompts) > 0 {
			lastPrompt = main.Prompts[len(main.Prompts)-1]
		}
		return polypilot.Transcript{
			Source: src.key(), Label: main.Title, Last: main.Last,
			LastEvent: main.LastEvent, LastPrompt: lastPrompt, LastReply: main.LastReply, Prompts: main.Prompts,
		}, true
	})
}
