package polypilot

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// PolyPilot's folder under a home folder, and the files in it.
const (
	Folder       = ".polypilot"
	StoreFolder  = "Library/Containers/com.microsoft.PolyPilot/Data/" + Folder // that of the App Store build
	LogFile      = "event-diagnostics.log"
	RosterFile   = "active-sessions.json"
	HistoryFile  = "chat_history.db"
	SettingsFile = "settings.json" // holds tokens
	serverFile   = "server.pid"
)

// Files lists the files that are read.
var Files = []string{LogFile, RosterFile, HistoryFile, serverFile, "crash.log", "crash.log.old"}

// snapshotFormats names the formats of the files that are read whole.
var snapshotFormats = map[string]string{
	RosterFile:  "polypilot-sessions",
	HistoryFile: "polypilot-history",
	serverFile:  "polypilot-server",
}

// Content is what has been learned from one of PolyPilot's files. One field is set.
type Content struct {
	Log     *Log
	Roster  *Roster
	History *History
	Server  *Server
}

// Judge implements [source.Content]. It finds nothing, since a folder's files are judged together, as a [Home].
func (Content) Judge(string, *source.Config, []fold.Span) []finding.Finding { return nil }

// Project implements [source.Content]. PolyPilot's files mix all projects.
func (Content) Project() redact.Text { return redact.Text{} }

// Of returns the content of one of PolyPilot's files, or the zero value for any other source.
func Of(src *source.Source) Content {
	c, _ := src.Summary.Content.(Content)
	return c
}

// IsSnapshot reports whether a path is one of the files that [SnapshotReader] reads. Their names are common ones, so
// the folder must be PolyPilot's too.
func IsSnapshot(path string) bool {
	folder := filepath.Dir(path)
	return snapshotFormats[filepath.Base(path)] != "" && (filepath.Base(folder) == Folder || tail.Exists(filepath.Join(folder, LogFile)))
}

// SnapshotReader reads the roster, the history or the server's pid file whole, if it has changed. It probes the server
// in any case.
type SnapshotReader struct{}

// Read implements [source.Reader]. The file must have been found.
func (SnapshotReader) Read(ctx context.Context, p *source.Pass) error {
	s, name := &p.Summary, filepath.Base(p.Key())
	current := tail.FileStamp(p.Key())
	changed := current != s.Stamp || s.Gone || s.Format == ""
	if !changed && name != serverFile {
		p.Settled = true
		return nil
	}
	content, err := readSnapshot(ctx, p, name)
	if ctx.Err() != nil {
		p.Skip(p.File.Size(), source.Backlog)
		return nil
	}
	if err != nil {
		return err
	}
	if changed {
		p.Reading.BytesRead = p.File.Size()
	}
	s.Content = content
	s.Format = snapshotFormats[name]
	s.Stamp = current
	s.Gone = false
	p.Settled = name != serverFile || p.Config.Probe // a server that was not probed is not known to be up
	return p.Commit()
}

func readSnapshot(ctx context.Context, p *source.Pass, name string) (Content, error) {
	switch name {
	case RosterFile:
		roster, err := ReadRoster(&p.Env, p.Key())
		return Content{Roster: &roster}, err
	case HistoryFile:
		history, err := ReadHistory(ctx, &p.Env, p.Key())
		return Content{History: &history}, err
	}
	previous := cmp.Or(Of(p.Source).Server, &Server{})
	server, err := ReadServer(ctx, &p.Env, p.Key(), *previous, p.Config.Probe)
	return Content{Server: &server}, err
}

// StartLog makes a source PolyPilot's empty log.
func StartLog(src *source.Source) {
	src.Summary.Format = "polypilot-log"
	src.Summary.Content = Content{Log: &Log{}}
}

// LogSink returns what takes in the lines of the pass's log. Its roster is looked for among the sources.
func LogSink(p *source.Pass, sources source.Set) source.Sink {
	return logSink{Of(p.Source).Log, rosterBeside(p.Key(), sources, p.Config)}
}

type logSink struct {
	log    *Log
	roster *Roster
}

func (s logSink) Line(env *fold.Env, line *tail.Line) { s.log.Line(env, s.roster, *line) }
func (logSink) Flush(*fold.Env) error                 { return nil }

// rosterBeside returns a copy of the roster in a file's folder, without the excluded projects. It may be empty.
func rosterBeside(path string, sources source.Set, config *source.Config) *Roster {
	var roster Roster
	src := sources[filepath.Join(filepath.Dir(path), RosterFile)]
	if src != nil && Of(src).Roster != nil && !src.Summary.Gone {
		roster = *Of(src).Roster
		roster.Entries = slices.Clone(roster.Entries)
	}
	roster.Exclude(config.Policy.Exclude.HasFolder)
	return &roster
}
