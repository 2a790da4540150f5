package propose

import (
	"io/fs"
	"sync"
)

// Holds returns a function that reports whether a repository has the code of a frame which looks like a library's.
// It opens the repository when it is first asked about such a frame, and one that cannot be read holds nothing.
// It is safe for concurrent use.
func Holds(open func() (fs.FS, error)) func(function, file string) bool {
	list := sync.OnceValues(func() (*tree, error) {
		base, err := open()
		if err != nil {
			return nil, err
		}
		return listTree(base)
	})
	return func(function, file string) bool {
		if !isPackaged(file) {
			return false
		}
		t, err := list()
		if err != nil {
			return false
		}
		_, found := t.place(frame{function: function, file: file, line: 1})
		return found
	}
}
