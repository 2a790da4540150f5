package checkpoint

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	maxFiles, pathBytes = 40, 200
	// maxTracked bounds the files that are told apart, and maxPath the bytes of each one's name.
	maxTracked, maxPath = 5000, 1024
)

// file is one that was edited.
type file struct {
	name  string
	edits int
	last  time.Time
	// own says that the session itself edited it, and not only a sub-agent.
	own bool
}

func (d *deeds) edited(name string, own bool, at time.Time) {
	if d.files[name] == nil {
		if len(d.files) >= maxTracked {
			d.untracked++
			return
		}
		d.files[name] = &file{name: name}
	}
	d.files[name].merge(file{edits: 1, last: at, own: own})
}

func (f *file) merge(other file) {
	f.edits, f.own = f.edits+other.edits, f.own || other.own
	f.last = fold.Later(f.last, other.last)
}

// changedFiles lists the files by name. Where there are too many, those in the folder and edited last stay.
func (d *deeds) changedFiles(folder redact.Text) Section {
	byName := map[string]*file{}
	for raw, f := range d.files {
		name := strings.TrimPrefix(slashed(d.r.Text(raw).String()), slashed(folder.String())+"/")
		if byName[name] == nil {
			byName[name] = &file{name: name}
		}
		byName[name].merge(*f)
	}
	files := slices.SortedFunc(maps.Values(byName), func(a, b *file) int {
		return cmp.Or(a.outside()-b.outside(), b.last.Compare(a.last), cmp.Compare(a.name, b.name))
	})
	shown := files[:min(len(files), maxFiles)]
	slices.SortFunc(shown, func(a, b *file) int { return cmp.Or(a.outside()-b.outside(), cmp.Compare(a.name, b.name)) })
	section := Section{LeftOut: len(files) - len(shown) + d.untracked}
	for _, f := range shown {
		var remarks []redact.Text
		if f.edits > 1 {
			remarks = append(remarks, redact.Sprintf("%d edits", f.edits))
		}
		if !f.own {
			remarks = append(remarks, redact.Const("by a sub-agent"))
		}
		item := d.span(f.name, pathBytes)
		if len(remarks) > 0 {
			item = redact.Sprintf("%s (%s)", item, redact.Join(remarks, ", "))
		}
		section.add(item)
	}
	return section
}

// outside is 1 for a file that is not in the session's folder.
func (f *file) outside() int {
	if strings.IndexAny(f.name, "/~") == 0 || strings.HasPrefix(f.name, "../") || strings.Index(f.name, ":/") == 1 {
		return 1
	}
	return 0
}

func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

// editedSince counts the files that were edited after an instant.
func (d *deeds) editedSince(at time.Time) int {
	n := 0
	for _, f := range d.files {
		if f.last.After(at) {
			n++
		}
	}
	return n
}
