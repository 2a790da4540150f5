package session

import (
	"cmp"
	"path"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Identity is how people and other records name a session.
type Identity struct {
	ID     string `json:"id"`
	Parent string `json:"parent,omitempty"`
	// Author is the session that first wrote what is being read, so a copy of an event has the key of the original.
	Author     string      `json:"author,omitempty"`
	Version    redact.Text `json:"version,omitzero"`
	Folder     redact.Text `json:"folder,omitzero"`
	Repository redact.Text `json:"repository,omitzero"`
	// Subfolder and Remote are as in [transcript.Info], for Folder.
	Subfolder redact.Text `json:"subfolder,omitzero"`
	Remote    uint64      `json:"remote,omitempty"`
	Branch    redact.Text `json:"branch,omitzero"`
	Title     redact.Text `json:"title,omitzero"`
	// Headless says that a script or a program last ran it, and no person.
	Headless bool `json:"headless,omitempty"`
}

// folderBytes bounds a working directory's path.
const folderBytes = 1024

func (i *Identity) describe(r *redact.Redactor, info transcript.Info) {
	if info.Parent != "" {
		i.Parent = transcript.SafeID(info.Parent)
	}
	if info.Author != "" {
		i.Author = transcript.SafeID(info.Author)
	}
	if info.Driver != 0 {
		i.Headless = info.Driver == transcript.Headless
	}
	// The first folder stays: it is the one to resume from, wherever the session has moved since.
	if info.Folder != "" && i.Folder.IsZero() {
		i.Folder = r.Head([]byte(info.Folder), folderBytes)
		i.Subfolder, i.Remote = r.Head([]byte(info.Subfolder), folderBytes), info.Remote
	}
	label := func(field *redact.Text, text string) {
		if text != "" {
			*field = Label(r, text)
		}
	}
	label(&i.Version, info.Version)
	label(&i.Branch, info.Branch)
	label(&i.Title, info.Title)
	if info.Repository != "" {
		i.Repository = r.Head([]byte(info.Repository), folderBytes)
	}
}

// Project returns the name of the session's repository, or else of its folder.
func (i *Identity) Project(r *redact.Redactor) redact.Text {
	place := strings.ReplaceAll(cmp.Or(i.Repository.String(), i.Folder.String()), `\`, "/")
	if place == "" {
		return redact.Text{}
	}
	return r.Text(strings.TrimSuffix(path.Base(place), ".git"))
}
