package repair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxParts bounds the files in which one session has gone on, and maxFiles those in its folders.
	maxParts, maxFiles = 100, 100_000
	// maxNaming bounds a file that gives the session's id, which is held in memory. Real ones are under 1 KiB.
	maxNaming = 1 << 20
)

// entry is a file or folder to be made.
type entry struct {
	target string
	// info is that of the original, whose mode and owner it gets. With none it is private.
	info fs.FileInfo
	// near is a folder on the same disk that lies outside the copy.
	near string
}

// file is one of a session's files, and what becomes of it.
type file struct {
	entry
	path string
	plan *Plan
	// transcript says that its records are mended, and naming that only the session's id is changed in it.
	transcript, naming bool
	// id is that of the session or sub-agent whose transcript it is, and parts are the files that hold its records.
	id    string
	parts []part
	// The fields below are set by survey. replaceFrom is the offset from which blocks are replaced, or 0 for all.
	mender      transcript.Mender
	replacer    transcript.Replacer
	replaceFrom int64
	records     int
}

// part is a file's first bytes, or all of it if there are 0, and the id of the session that wrote them.
type part struct {
	path, id string
	bytes    int64
}

// listFiles finds all that belongs to the session.
func (p *Plan) listFiles() error {
	path, id, repair := p.Session.Source, p.Session.ID, p.format.Repair
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("read the transcript: %w", err)
	}
	p.NewID = newID(p.format, id, info)
	main := &file{entry: entry{target: p.renamed(path), info: info}, path: path, plan: p, transcript: true, id: id}
	if repair.Path != nil {
		main.target = repair.Path(path, id, p.NewID)
	} else if main.target == path {
		return fmt.Errorf("%s is not named after its session, so %s would not find a copy beside it: give it back the name that it had", path, p.Session.Agent)
	}
	if main.parts, err = p.partsOf(path); err != nil {
		return err
	}
	main.near = filepath.Dir(path)
	var folders []string
	if repair.Folders != nil {
		folders = repair.Folders(path, id)
	}
	for _, folder := range folders {
		if folder == filepath.Dir(path) {
			main.near = filepath.Dir(folder)
		}
		if err := p.listFolder(folder); err != nil {
			return fmt.Errorf("list the session's files: %w", err)
		}
	}
	p.files = append(p.files, main)
	return nil
}

// renamed puts the new id in the place of the last old one in a path.
func (p *Plan) renamed(path string) string {
	at := strings.LastIndex(path, p.Session.ID)
	if at < 0 {
		return path
	}
	return path[:at] + p.NewID + path[at+len(p.Session.ID):]
}

func (p *Plan) listFolder(folder string) error {
	if !tail.Exists(folder) {
		return nil
	}
	repair, others := p.format.Repair, 0
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, found fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
		info, err := found.Info()
		path := filepath.Join(folder, name)
		made := entry{target: filepath.Join(p.renamed(folder), name), info: info, near: filepath.Dir(folder)}
		switch top := !strings.Contains(name, "/"); {
		case err != nil:
			return err
		case len(p.files)+len(p.folders) >= maxFiles:
			return fmt.Errorf("%s holds over %d files", folder, maxFiles)
		case info.IsDir():
			p.folders = append(p.folders, made)
		case path == p.Session.Source, top && tail.MatchesAny(repair.LeftOut, name):
		case !info.Mode().IsRegular():
			others++
		default:
			f := &file{entry: made, path: path, plan: p, naming: top && tail.MatchesAny(repair.Naming, name)}
			if id, parent := p.format.Identify(path); parent == p.Session.ID && p.format.Repairs(path) {
				f.transcript, f.id, f.parts = true, transcript.SafeID(id), []part{{path: path, id: parent}}
			}
			p.files = append(p.files, f)
		}
		return nil
	})
	if others > 0 {
		p.Losses = append(p.Losses, redact.Sprintf("%s in its folders", count(others, redact.Const("link or special file"), redact.Const("links or special files"))))
	}
	return err
}

// partsOf returns the files that hold a session's history, oldest first.
func (p *Plan) partsOf(path string) ([]part, error) {
	parts := []part{{path: path, id: p.Session.ID}}
	for p.format.Base != nil {
		in, err := open(parts[0].path)
		if err != nil {
			return nil, err
		}
		var base part
		if in.Next() {
			base.path, base.bytes = p.format.Base(parts[0].path, jsonview.Loose(strings.TrimLeft(string(in.Line().Text), "\x00")))
		}
		switch err := errors.Join(in.Err(), in.Close()); {
		case err != nil || base.bytes == 0:
			return parts, err
		case base.path == "":
			return nil, fmt.Errorf("the file that %s was continued from is gone, so a copy would lack the earlier history: "+
				"start a new session from `snagwatch checkpoint %s`", parts[0].path, p.Session.ID)
		case len(parts) == maxParts:
			return nil, fmt.Errorf("the session has gone on in over %d files, which is more than can be repaired", maxParts)
		}
		id, _ := p.format.Identify(base.path)
		base.id = cmp.Or(id, p.Session.ID)
		parts = slices.Insert(parts, 0, base)
	}
	return parts, nil
}

// copy writes what the file becomes.
func (f *file) copy(ctx context.Context, w io.Writer) error {
	if f.transcript {
		return f.mend(ctx, w, &tally{})
	}
	in, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer in.Close()
	if f.naming {
		start, err := io.ReadAll(io.LimitReader(in, maxNaming))
		if err != nil {
			return err
		}
		if _, err := w.Write(bytes.ReplaceAll(start, []byte(f.plan.Session.ID), []byte(f.plan.NewID))); err != nil {
			return err
		}
	}
	_, err = io.Copy(w, in)
	return cmp.Or(err, ctx.Err())
}
