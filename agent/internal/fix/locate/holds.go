package locate

import (
	"io/fs"
	"strings"
	"sync"
)

// Holds returns a function that reports whether a repository has the code of a frame which looks like a library's.
// It opens the repository when it is first asked about such a frame, and one that cannot be read holds nothing.
// It is safe for concurrent use.
func Holds(open func() (fs.FS, error)) func(function, file string) bool {
	list := sync.OnceValues(func() (*Repo, error) {
		base, err := open()
		if err != nil {
			return nil, err
		}
		return Open(base, nil)
	})
	var mu sync.Mutex
	return func(function, file string) bool {
		if !isPackaged(file) {
			return false
		}
		r, err := list()
		if err != nil {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		return r.byPath(frame{function: function, file: strings.ReplaceAll(file, `\`, "/"), line: 1}).Certainty != unplaced
	}
}
