package claude

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// identity remembers what has been said about the session, so that it is said only when it changes.
type identity struct {
	Place  digest `json:"place,omitempty"`
	Source digest `json:"source,omitempty"`
	// Copied says that the records now being read are also in the file of the session that they name.
	Copied bool `json:"copied,omitempty"`
	// Title stands for the last title. Chosen says that a person gave it, and Prompted that there has been a prompt.
	Title    digest `json:"title,omitempty"`
	Chosen   bool   `json:"chosen,omitempty"`
	Prompted bool   `json:"prompted,omitempty"`
}

func (r *reader) describe() {
	rec, known := &r.record, &r.Identity
	var info transcript.Info
	if source := cmp.Or(rec.forkedFrom, rec.session); source != "" && digestOf(source) != known.Source {
		known.Source = digestOf(source)
		info = r.authorship(strings.Clone(source))
	}
	if place := digestOf(rec.folder) ^ digestOf(rec.branch)<<1 ^ digestOf(rec.version)<<2 ^ digestOf(rec.entrypoint)<<3; place != known.Place {
		first := known.Place == 0
		known.Place = place
		info.Folder, info.Version = strings.Clone(rec.folder), strings.Clone(rec.version)
		if first { // a session stays with its project wherever it goes
			info = info.Located()
		}
		if strings.HasPrefix(rec.entrypoint, "sdk-") { // `claude -p` and the SDKs
			info.Driver = transcript.Headless
		} else if rec.entrypoint != "" {
			info.Driver = transcript.Interactive
		}
		if rec.branch != "HEAD" {
			info.Branch = strings.Clone(rec.branch)
		}
	}
	if info != (transcript.Info{}) {
		r.say(transcript.Event{Type: transcript.Meta, Info: info})
	}
}

// authorship says whose records these are. If the original of copied history is gone, the copy counts.
func (r *reader) authorship(source string) transcript.Info {
	id, parent := identify(r.path)
	if r.subagent {
		about := jsonview.Loose(string(readSmall(strings.TrimSuffix(r.path, ".jsonl") + ".meta.json")))
		return transcript.Info{Parent: cmp.Or(parent, strings.Clone(r.record.session)), Title: about.Get("description").Str()}
	}
	if id == "" {
		return transcript.Info{ID: strings.Clone(r.record.session)}
	}
	original, err := os.Stat(filepath.Join(filepath.Dir(r.path), transcript.SafeID(source)+".jsonl"))
	if r.Identity.Copied = source != id && err == nil && original.Mode().IsRegular(); r.Identity.Copied {
		return transcript.Info{Author: source}
	}
	return transcript.Info{Author: id}
}

// title reads a title. A summary is often that of another session, and counts only if it names a record of this one.
func (r *reader) title() {
	rec, known := &r.record, &r.Identity
	title, chosen := transcript.First(rec.whole, "customTitle", "aiTitle", "summary"), rec.kind == "custom-title"
	foreign := rec.kind == "summary" && r.Chain.find(digestOf(rec.whole.Get("leafUuid").Str())) == nil
	if title == "" || foreign || known.Chosen && !chosen || digestOf(title) == known.Title {
		return
	}
	known.Title, known.Chosen = digestOf(title), chosen
	r.say(transcript.Event{Type: transcript.Meta, Info: transcript.Info{Title: title}})
}

// maxSideFile bounds what is read of a file that describes a process or a sub-agent. Real ones are under 1 KiB.
const maxSideFile = 64 << 10

func readSmall(path string) []byte { return readEnd(path, maxSideFile) }

// readEnd returns up to limit bytes from the end of a regular file, or nothing if it cannot be read.
func readEnd(path string, limit int64) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-limit, 0), limit)) // a part is as good as it gets
	return content
}
