package locate

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strings"

	"github.com/go-sourcemap/sourcemap"
)

// maxSourceMapBytes is the size of the largest source map that is read.
const maxSourceMapBytes = 32 << 20

// original returns a frame of compiled JavaScript as its source map has it.
func (r *Repo) original(fr frame) (mapped frame, ok bool) {
	if languageOf(fr.file) != script {
		return frame{}, false
	}
	defer func() {
		if recover() != nil { // the library trusts a map's indexes
			ok = false
		}
	}()
	file := strings.TrimPrefix(fr.file, "file://")
	consumer, known := r.sourceMaps[file]
	if !known {
		consumer, _ = sourcemap.Parse("", r.readSourceMap(file+".map")) // with no map, the function's name serves
		r.sourceMaps[file] = consumer
	}
	if consumer == nil {
		return frame{}, false
	}
	column := fr.column - 1
	if column < 0 {
		column = math.MaxInt32
	}
	source, _, line, _, ok := consumer.Source(fr.line, column)
	return frame{function: fr.function, file: path.Join(path.Dir(file), source), line: line}, ok && source != ""
}

// readSourceMap returns the map beside the file that ran, if that is on this machine, or else the tracked one. The
// path comes from a log, so only a place in a tracked file is ever taken from what is read.
func (r *Repo) readSourceMap(name string) []byte {
	fits := func(info fs.FileInfo, err error) bool {
		return err == nil && info.Mode().IsRegular() && info.Size() <= maxSourceMapBytes
	}
	// Two slashes would name another host on Windows.
	if path.IsAbs(name) && !strings.HasPrefix(name, "//") && fits(os.Stat(name)) {
		data, _ := os.ReadFile(name)
		return data
	}
	for _, tracked := range r.others {
		if strings.HasSuffix("/"+name, "/"+tracked) && fits(fs.Stat(r.fs, tracked)) {
			data, _ := fs.ReadFile(r.fs, tracked)
			return data
		}
	}
	return nil
}
