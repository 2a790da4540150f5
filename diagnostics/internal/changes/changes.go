// Package changes tells which files have changed in the folders where agents write. It listens for the system's file
// events, and polls where those are not to be had. It watches only so many folders (folders.go), so what it tells is a
// hint that saves time: a scheduled cycle still looks at every file.
package changes

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// maxHeard bounds the paths that are kept from one call of Changed to the next.
	maxHeard = 10_000
	// maxKept bounds the files that are polled.
	maxKept = 500
	// checkEvery is how often those are polled while events come, to find a file system that sends none.
	checkEvery = 10 * time.Second
	// lateness allows for an event that is still on its way, and for a file time in whole seconds.
	lateness = 2 * time.Second
)

// Options say what a [Watcher] leaves out, and whom it tells of trouble.
type Options struct {
	// Prune picks the folders that are left out.
	Prune func(path string) bool
	// Poll does without events. Otherwise Polling is called once, with the reason, if the watcher has to.
	Poll    bool
	Polling func(reason error)
}

// Watcher gathers changes. It is not safe for concurrent use.
type Watcher struct {
	Options
	roots   []*root
	folders map[string]*folder
	// kept holds the files that are polled, and checked is when they last were.
	kept    map[string]*keptFile
	checked time.Time
	changed map[string]bool

	// events is nil while the watcher polls.
	events    *fsnotify.Watcher
	listening sync.WaitGroup
	// mu guards heard and failure, which are what has come since the last call of Changed.
	mu      sync.Mutex
	heard   map[string]fsnotify.Op
	failure error
}

// keptFile is a file as it was last polled. heard says that an event has come for it since.
type keptFile struct {
	stamp stamp
	heard bool
}

// stamp is zero for a path at which there is nothing.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

func (s stamp) age() time.Duration { return time.Since(time.Unix(0, s.modified)) }

// New returns a watcher of nothing yet. It must be closed.
func New(options Options) *Watcher {
	w := &Watcher{
		Options: options, folders: map[string]*folder{}, kept: map[string]*keptFile{}, checked: time.Now(),
		changed: map[string]bool{}, heard: map[string]fsnotify.Op{},
	}
	if w.Poll {
		return w
	}
	events, err := systemEvents()
	if err != nil {
		w.Polling(explain(err))
		return w
	}
	w.events = events
	w.listening.Go(func() { w.listen(events) })
	return w
}

// systemEvents refuses kqueue, for which every file in a watched folder is opened and kept open: each old transcript,
// and the keys that Claude Code keeps beside its locks.
func systemEvents() (*fsnotify.Watcher, error) {
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		return nil, errors.New("this system gives them only for files that are held open")
	}
	return fsnotify.NewWatcher()
}

// explain names the limit behind an error, since the system's own words speak of disks and open files.
func explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return errors.New("this user's file watches are used up; raise fs.inotify.max_user_watches")
	case errors.Is(err, syscall.EMFILE):
		return errors.New("too many programs of this user watch files; raise fs.inotify.max_user_instances")
	}
	return err
}

func (w *Watcher) listen(events *fsnotify.Watcher) {
	for open := true; open; {
		var event fsnotify.Event
		var err error
		select {
		case event, open = <-events.Events:
		case err, open = <-events.Errors:
		}
		w.mu.Lock()
		switch {
		case err != nil:
			w.failure = err
		case len(w.heard) >= maxHeard:
			w.failure = fsnotify.ErrEventOverflow
		case event.Op&^fsnotify.Chmod != 0:
			w.heard[event.Name] |= event.Op
		}
		w.mu.Unlock()
	}
}

// Close ends the listening.
func (w *Watcher) Close() {
	if w.events != nil {
		_ = w.events.Close() // nothing was written to it
		w.listening.Wait()
		w.events = nil
	}
}

// fallBack goes over to polling for good. The next poll lists every folder, and so finds what events have missed.
func (w *Watcher) fallBack(reason error) {
	if w.events != nil {
		w.Close()
		w.Polling(explain(reason))
	}
}

// Changed returns, in order, the files that may have been written, made or deleted since the last call. Not all of them
// match a glob.
func (w *Watcher) Changed() []string {
	w.mu.Lock()
	heard, failure := w.heard, w.failure
	w.heard, w.failure = map[string]fsnotify.Op{}, nil
	w.mu.Unlock()
	if failure != nil {
		w.fallBack(failure)
	}
	for _, path := range slices.Sorted(maps.Keys(heard)) {
		w.hear(filepath.Clean(path), heard[path])
	}
	w.awaitRoots()
	if w.events == nil || time.Since(w.checked) >= checkEvery {
		w.pollFiles()
	}
	if w.events == nil {
		w.pollFolders()
	}
	changed := slices.Sorted(maps.Keys(w.changed))
	clear(w.changed)
	return changed
}

func (w *Watcher) hear(path string, op fsnotify.Op) {
	if op.Has(fsnotify.Remove | fsnotify.Rename) {
		w.leave(path)
	}
	parent := w.folders[filepath.Dir(path)]
	if parent == nil {
		return
	}
	w.touch(parent, time.Now())
	if file := w.kept[path]; file != nil {
		file.heard = true
	}
	if op.Has(fsnotify.Create) && w.enterNew(parent.root, path) {
		return
	}
	w.changed[path] = true
}

// Keep has a file polled, and its folder watched whatever the folder's age. Its first call for a file reports that as
// changed, since it may have been before the watch began.
func (w *Watcher) Keep(path string) {
	if w.kept[path] != nil || len(w.kept) >= maxKept {
		return
	}
	w.cover(path)
	w.kept[path] = &keptFile{stamp: stampOf(path)}
	w.changed[path] = true
}

// Forget undoes every call of Keep.
func (w *Watcher) Forget() { clear(w.kept) }

// pollFiles also finds out that events fail to come, as on a network mount or a folder that is shared with a container.
func (w *Watcher) pollFiles() {
	w.checked = time.Now()
	for path, file := range w.kept {
		is := stampOf(path)
		if is != file.stamp && !file.heard {
			w.changed[path] = true
			if w.events != nil && is.age() < lateness {
				continue
			}
			if is != (stamp{}) && w.folders[filepath.Dir(path)] != nil {
				w.fallBack(fmt.Errorf("none came when %s changed", path))
			}
		}
		*file = keptFile{stamp: is}
	}
}
