package mcp

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// staleAfter is three cycles of the default schedule.
	staleAfter = 30 * time.Minute
	// rivalWithin is how close in time another session in the folder must be for the choice to be in doubt.
	rivalWithin = time.Hour
	// maxIDs bounds a list of session ids.
	maxIDs = 5
	// callerVariable is how Claude Code tells a server which session started it.
	callerVariable = "CLAUDE_CODE_SESSION_ID"
)

// subject says what a call is about.
type subject struct {
	Session string `json:"session,omitempty" jsonschema:"Your session's id, or a unique prefix of it. Give it if you know it; folder is then ignored."`
	Folder  string `json:"folder,omitempty" jsonschema:"The absolute path of the folder that you work in. The default is this server's working directory."`
}

// preamble opens every answer.
type preamble struct {
	Notice    string    `json:"notice"`
	Chosen    string    `json:"chosen" jsonschema:"How the session or project was chosen."`
	Freshness freshness `json:"freshness"`
}

type freshness struct {
	LastScan   time.Time `json:"last_scan"`
	AgeSeconds int64     `json:"age_seconds"`
	Stale      bool      `json:"stale" jsonschema:"Whether the last scan is over 30 minutes old."`
	Remark     string    `json:"remark"`
}

// preamble fails if there has been no scan, since an empty answer would then read as good news.
func (c call) preamble() (preamble, error) {
	last := c.public.LastCycle()
	if last == nil {
		return preamble{}, errors.New("snagwatch has not scanned yet, so nothing is known; a person can run `snagwatch scan`, " +
			"or give this server the --state that their scans use")
	}
	age := max(c.now.Sub(*last), 0)
	fresh := freshness{LastScan: *last, AgeSeconds: int64(age.Seconds()), Stale: age > staleAfter, Remark: "What happened after the last scan is not known."}
	if c.watched {
		fresh.Remark = "A watch is running, and follows its sessions as they change. Logs are known only up to the last scan."
	} else if fresh.Stale {
		fresh.Remark += " That was long ago: `snagwatch watch` may not be running."
	}
	return preamble{Notice: notice, Freshness: fresh}, nil
}

// place returns the folder that a call means, and the words for it.
func (c call) place(in subject) (folder, words string, err error) {
	switch {
	case in.Folder == "":
		return c.folder, "this server's working directory", nil
	case !filepath.IsAbs(in.Folder):
		return "", "", errors.New("folder is not an absolute path; give one, or leave it out for this server's working directory")
	}
	return filepath.Clean(in.Folder), "the folder that you gave", nil
}

// session returns the session that a call means.
func (c call) session(in subject) (finding.Session, preamble, error) {
	start, err := c.preamble()
	if err != nil {
		return finding.Session{}, start, err
	}
	unknown := fmt.Sprintf("it may have begun after the last scan, %s ago, or be private", time.Duration(start.Freshness.AgeSeconds)*time.Second)
	if in.Session != "" {
		s, err := c.public.Session(in.Session)
		if errors.Is(err, query.ErrNoSession) {
			err = fmt.Errorf("%w: %s; without session, your own or the latest one in the folder is chosen", err, unknown)
		}
		start.Chosen = fmt.Sprintf("Session %s, by its id.", s.ID)
		return s, start, err
	}
	folder, words, err := c.place(in)
	if err != nil {
		return finding.Session{}, start, err
	}
	found := c.public.SessionsIn(folder)
	isCaller := func(s finding.Session) bool { return s.ID == c.caller }
	inside, _ := filepath.Rel(folder, c.folder) // it is empty if they are unrelated
	if c.caller != "" && (filepath.IsLocal(inside) || slices.ContainsFunc(found, isCaller)) {
		s, err := c.public.Session(c.caller)
		if err != nil {
			return s, start, fmt.Errorf("your session, %s, is not known: %s; ask again after the next scan", c.caller, unknown)
		}
		others := slices.Insert(slices.DeleteFunc(found, isCaller), 0, s)
		start.Chosen = fmt.Sprintf("Session %s, which started this server. After /clear that is an earlier one; "+
			"then give your session's id.%s", s.ID, rivals(others))
		return s, start, nil
	}
	if len(found) == 0 {
		return finding.Session{}, start, fmt.Errorf("no session is known in %s: %s; give session, or another folder", folder, unknown)
	}
	start.Chosen = fmt.Sprintf("Session %s, as the most recently active one that is known in or above %s. "+
		"If it is not yours, give your session's id.%s", found[0].ID, words, rivals(found))
	return found[0], start, nil
}

// rivals names the other sessions that could be the caller's.
func rivals(found []finding.Session) string {
	var ids []string
	for _, s := range found[1:] {
		if s.ID != found[0].ID && found[0].LastActive.Sub(s.LastActive) <= rivalWithin {
			ids = append(ids, s.ID)
		}
	}
	if ids == nil {
		return ""
	}
	return fmt.Sprintf(" Others active there within an hour of it, or since: %d, the latest being %v.", len(ids), ids[:min(len(ids), maxIDs)])
}
