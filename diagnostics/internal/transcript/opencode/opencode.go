// Package opencode reads the sessions of OpenCode: rows of one SQLite file, or the JSON document that it exports.
// Version 1 uses the tables session, message and part. Version 2 uses session_v2, session_message and session_part.
// The file's other tables hold credentials, and are never read.
//
// An assistant message is one round of the model. Its row and its parts are updated in place, so each is turned
// into steps that no longer change (a round began, a text is whole, a call started, a call ended, a round ended).
// The cursor sees to it that each step is yielded once, and a timeline puts them in the order in which they happened.
// Both versions yield the same steps, so one reader serves them.
//
// An upgrade leaves the old tables, and copies their sessions into the new ones under the same ids and times. Such a
// session is read from the old tables as far as they go, and then from the new ones without the copies.
//
// Nothing marks a wait for approval or a live process. A killed round never ends, and its call stays running. In
// version 1, that another round begins is the only sign that a new process has taken over.
//
// The storage folder of releases before the database, with one file for each message and each part, is not read.
package opencode

import (
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const folder = ".local/share/opencode"

// Format describes OpenCode.
var Format = transcript.Format{
	Agent:         "opencode",
	Folder:        folder,
	Relocated:     relocated,
	Transcripts:   []string{"opencode.db", "opencode-*.db"},
	Logs:          []string{"log/**"},
	SessionDepth:  1,
	Recognise:     func(jsonview.Value) bool { return false }, // it writes no file of lines
	Document:      &transcript.Document{Recognise: isExport, Records: exportRecords},
	Database:      &transcript.Database{Name: "opencode*.db", Sessions: eachSession, Records: databaseRecords, Unread: unreadTables, Predecessor: "storage/message"},
	Identify:      func(string) (id, parent string) { return "", "" },
	NewReader:     func(string) transcript.Reader { return &reader{} },
	Hooks:         hooks,
	ResumeCommand: "opencode --session",
	TimePrefix:    len("ses_0123456789ab"),
}

func relocated(home string, getenv func(string) string) []string {
	var places []string
	data := filepath.Join(home, folder)
	if shared := getenv("XDG_DATA_HOME"); shared != "" {
		data = filepath.Join(shared, "opencode")
		places = append(places, data)
	}
	switch file := getenv("OPENCODE_DB"); {
	case filepath.IsAbs(file):
		places = append(places, file)
	case file != "" && file != ":memory:":
		places = append(places, filepath.Join(data, file))
	}
	return places
}
