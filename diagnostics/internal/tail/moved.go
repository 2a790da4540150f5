package tail

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxProbes  = 64  // files opened in search of one mark, in each folder
	maxStrays  = 8   // files followed outside a log's family
	maxFolders = 256 // folders searched for one mark
	maxDepth   = 3   // as in archive/2026/12
	// timeSlack allows for programs and file systems that round a modification time.
	timeSlack = 2 * time.Second
)

// pursue looks for content that is in none of the files where it was expected.
func (o *opener) pursue(k *mark) {
	switch {
	case k.Role == roleLive && k.Missed > 0:
		o.findTrimmed(k) // the last read may have met the file half rewritten
	case k.Role == roleLive:
		if !o.findMoved(k) && !o.findTrimmed(k) {
			o.skip(reasonLost, k.Unread)
		}
	case k.Missed > 0:
	case k.Role == roleStray:
		o.followStray(k)
	case k.Unread > 0 && !o.findMoved(k):
		o.skip(reasonLost, k.Unread)
	}
}

// followStray looks where the file was last, and else searches again. The oldest are given up to keep maxStrays.
func (o *opener) followStray(k *mark) {
	strays := 0
	for _, other := range o.marks {
		if other.Role == roleStray && other.Missed == 0 {
			strays++
		}
	}
	if strays > maxStrays && k.Unread == 0 && k.Modified <= o.oldestStray() {
		k.Missed = maxMissed
		return
	}
	path := o.folderAt(k.Folder).list(true).bySum[k.Name]
	info, err := os.Stat(path)
	if err == nil && !o.opt.watched(path) && stamp(info) == k.Stamp && o.keepUntouched(path, info, false) {
		return
	}
	if !o.adopt(path, k) && !o.findMoved(k) && k.Unread > 0 {
		o.skip(reasonLost, k.Unread)
	}
}

func (o *opener) oldestStray() int64 {
	var times []int64
	for _, k := range o.marks {
		if k.Role == roleStray && k.Missed == 0 {
			times = append(times, k.Modified)
		}
	}
	return slices.Min(times)
}

// folderAt returns a folder by its path from the source's own.
func (o *opener) folderAt(relative string) *folder {
	if relative == "" {
		return o.folder
	}
	return o.opt.Known.folder(filepath.Join(o.folder.path, relative))
}

// findMoved searches for the file that holds a mark, and reports whether there is one.
func (o *opener) findMoved(k *mark) bool {
	for path := range o.candidates(k) {
		if !o.adopt(path, k) {
			continue
		}
		if k.Role == roleLive {
			o.movedTo = path
		}
		return true
	}
	return false
}

// candidates yields the files that a mark's content may have gone to, likeliest first: its inode in the log's folder,
// files that are named after the log, there and nearby, and the folder's newest files.
func (o *opener) candidates(k *mark) iter.Seq[string] {
	return func(yield func(string) bool) {
		entries := o.list.entries()
		for _, e := range entries {
			if k.Inode != 0 && e.inode == k.Inode && !yield(e.path) {
				return
			}
		}
		since := time.Unix(0, k.Modified).Add(-timeSlack)
		for dir := range o.nearbyFolders(since) {
			for _, e := range o.namesakes(dir, since) {
				if !yield(e.path) {
					return
				}
			}
		}
		if k.Offset < window || o.live == nil {
			return // too weak a proof without the inode or the name: many logs open with the same banner
		}
		for _, e := range entries[:min(len(entries), maxProbes)] {
			if !e.changed.Before(since) && !yield(e.path) {
				return
			}
		}
	}
}

// namesakes returns a folder's files that are named after the log and have changed since then, newest first.
func (o *opener) namesakes(dir *folder, since time.Time) []entry {
	var paths []string
	for _, path := range dir.list(true).paths {
		if isNamesake(filepath.Base(path), o.name) && path != o.src.Path && !o.opt.excluded(path) {
			paths = append(paths, path)
		}
	}
	entries := slices.DeleteFunc(newestFirst(paths), func(e entry) bool { return e.changed.Before(since) })
	return entries[:min(len(entries), maxProbes)]
}

// nearbyFolders yields the log's folder, the subfolders that have changed since then, and the folders below or beside it
// that are named like archives.
func (o *opener) nearbyFolders(since time.Time) iter.Seq[*folder] {
	return func(yield func(*folder) bool) {
		if !yield(o.folder) {
			return
		}
		queue := o.firstSteps(since)
		for i := 0; i < min(len(queue), maxFolders); i++ {
			at := queue[i]
			if IsStuck(at.path) || o.opt.excluded(at.path) {
				continue
			}
			dir := o.opt.Known.folder(at.path)
			if !yield(dir) {
				return
			}
			if at.depth < maxDepth && (at.depth > 1 || namesArchive(at.path) || namesDate(at.path)) {
				for _, path := range dir.list(false).folders {
					queue = append(queue, step{path, at.depth + 1})
				}
			}
		}
	}
}

// step is a folder to search, and how far it is from the log's.
type step struct {
	path  string
	depth int
}

func (o *opener) firstSteps(since time.Time) (steps []step) {
	for _, path := range o.list.folders {
		if namesArchive(path) || namesDate(path) || changedSince(path, since) {
			steps = append(steps, step{path, 1})
		}
	}
	for _, path := range o.folderAt("..").list(false).folders {
		if namesArchive(path) && path != o.folder.path {
			steps = append(steps, step{path, 1})
		}
	}
	return steps
}

func changedSince(path string, since time.Time) bool {
	info, err := Stat(path)
	return err == nil && !info.ModTime().Before(since)
}

// adopt reports whether the file goes on from the mark, and follows it unless another source takes it in. That source
// inherits the mark, which stays in this cursor for a few reads.
func (o *opener) adopt(path string, k *mark) bool {
	f, err := openFile(path)
	if err != nil {
		return false
	}
	found := !o.isOpen(f.info) && !o.untouched[path] && f.holds(k) && o.isSuccessor(f, k)
	if !found || o.opt.watched(path) {
		f.close()
		return found
	}
	o.claimed[k] = true
	o.addStray(f).mark = k
	return true
}

// isSuccessor tells the file that a mark's content went to from another log that begins alike. The file holds the mark.
func (o *opener) isSuccessor(f *file, k *mark) bool {
	name := filepath.Base(f.path)
	switch {
	case f.is(k):
		return true
	case k.Offset >= window:
		return o.opt.dated(f) || !inSeries(f.path, o.src.Path)
	case f.born != 0 && f.born < k.Born:
		return false // it is older than the log
	}
	return isDerived(name, o.name) || name == o.name && (namesArchive(filepath.Dir(f.path)) || o.opt.dated(f))
}

func (o *opener) addStray(f *file) *member {
	m := &member{file: f, role: roleStray}
	if relative, err := filepath.Rel(o.folder.path, filepath.Dir(f.path)); err == nil && relative != "." {
		m.folder = relative
	}
	o.files = append(o.files, f)
	o.rotated = append(o.rotated, m)
	return m
}

// addLaterRotations adds the files that were rotated after the former live one, and were never seen live. They lie
// beside it, under names that differ from its own only in their digits.
func (o *opener) addLaterRotations() {
	i := slices.IndexFunc(o.rotated, func(m *member) bool { return m.path == o.movedTo })
	if i < 0 {
		return
	}
	former := o.rotated[i]
	for _, e := range slices.Backward(o.namesakes(o.folderAt(former.folder), former.info.ModTime())) {
		if !inSeries(unpackedName(e.path), unpackedName(former.path)) || o.untouched[e.path] || o.opt.watched(e.path) {
			continue
		}
		f, err := openFile(e.path)
		if err != nil {
			o.skipUnopened(err, e.size)
			continue
		}
		if o.isOpen(f.info) || beingPacked(f) {
			f.close()
			continue
		}
		o.claim(o.addStray(f), (*mark).wasRead)
	}
}

// archiveWords are found in the names that people give to a folder of rotated logs.
var archiveWords = []string{"old", "archiv", "rotat", "backup", "history"}

func namesArchive(folder string) bool {
	name := strings.ToLower(filepath.Base(folder))
	return slices.ContainsFunc(archiveWords, func(word string) bool {
		return strings.Contains(name, word) && !strings.Contains(name, "folder")
	})
}

func namesDate(folder string) bool {
	name := filepath.Base(folder)
	return strings.HasPrefix(name, "20") && strings.Trim(name, digits+"-_.") == ""
}
