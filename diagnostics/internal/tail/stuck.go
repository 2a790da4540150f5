package tail

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// ErrStuck is the error of a file or folder on which a system call has not returned.
var ErrStuck = errors.New("it does not answer, as on a network mount that is stuck; it is tried again once it does")

// A system call is given up after one to two spans of patience. While anything is stuck the span is shortPatience,
// since a mount that hangs usually has many paths.
const patience, shortPatience = 10 * time.Second, time.Second

// stuck holds the paths for which a goroutine is still waiting. Like the goroutines, it belongs to the process: no
// later cycle may send another after them.
var stuck struct {
	paths sync.Map
	count atomic.Int64
}

// MarkStuck keeps all searches and readers away from a path until ended is closed.
func MarkStuck(path string, ended <-chan struct{}) {
	stuck.paths.Store(path, nil)
	stuck.count.Add(1)
	go func() {
		<-ended
		stuck.paths.Delete(path)
		stuck.count.Add(-1)
	}()
}

// IsStuck reports whether a path, or a folder above it, is marked.
func IsStuck(path string) bool {
	for stuck.count.Load() > 0 {
		if _, marked := stuck.paths.Load(path); marked {
			return true
		}
		parent := filepath.Dir(path)
		if parent == path {
			break
		}
		path = parent
	}
	return false
}

// Try returns what look does, or ErrStuck if that hangs now or still does from before. The name is the path that look
// touches, or any other word for it. Look may be left behind, so it must change nothing.
func Try[T any](name string, look func() (T, error)) (T, error) {
	var value, none T
	var err error
	if IsStuck(name) || !(&watchdog{at: name}).run(func() { value, err = look() }) {
		return none, ErrStuck
	}
	return value, err
}

// Stat is [os.Stat] under [Try].
func Stat(path string) (fs.FileInfo, error) {
	return Try(path, func() (fs.FileInfo, error) { return os.Stat(path) })
}

// IsAbsent reports whether there is surely nothing at a path.
func IsAbsent(path string) bool {
	_, err := Try(path, func() (fs.FileInfo, error) { return os.Lstat(path) })
	return errors.Is(err, fs.ErrNotExist)
}

// watchdog follows a search from outside.
type watchdog struct {
	mu        sync.Mutex
	at        string
	steps     int
	abandoned bool
}

// step notes which path to blame if there is no next step. It ends a search that has been abandoned.
func (w *watchdog) step(at string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned {
		runtime.Goexit()
	}
	w.at, w.steps = at, w.steps+1
}

// run returns false if it left search behind, because that took no step for a whole span. The path is then marked.
func (w *watchdog) run(search func()) bool {
	span := patience
	if stuck.count.Load() > 0 {
		span = shortPatience
	}
	ended := make(chan struct{})
	var cause any
	go func() {
		defer close(ended)
		defer func() { cause = recover() }()
		search()
	}()
	for seen := -1; ; {
		select {
		case <-ended:
			if cause != nil {
				panic(cause) // in the caller's goroutine, where it can be recovered
			}
			return true
		case <-time.After(span):
		}
		w.mu.Lock()
		at, idle := w.at, w.steps == seen && w.at != ""
		w.abandoned, seen = idle, w.steps
		if w.mu.Unlock(); idle {
			MarkStuck(at, ended)
			return false
		}
	}
}
