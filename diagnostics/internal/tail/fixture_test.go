package tail

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

// site is a folder with app.log in it, and a caller that keeps cursors as JSON from cycle to cycle.
type site struct {
	t        require.TestingT
	dir      string
	patterns []string
	opt      Options
	saved    map[string][]byte
	written  int

	// Of the last cycle:
	lines              []Line
	skips              []Skip
	bytesRead          int64
	restarted, partial bool
}

func newSite(t require.TestingT, dir, pattern string) *site {
	return &site{t: t, dir: dir, patterns: []string{filepath.Join(dir, pattern)}, saved: map[string][]byte{}, opt: Options{Now: time.Now()}}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) add(name, text string) {
	f, err := os.OpenFile(s.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(s.t, err)
	_, err = f.WriteString(text)
	require.NoError(s.t, err)
	require.NoError(s.t, f.Close())
}

// log appends n lines that no other call gives, and returns them.
func (s *site) log(name string, n int) []string {
	var lines []string
	for range n {
		s.written++
		lines = append(lines, fmt.Sprintf("line %d %s", s.written, strings.Repeat("x", s.written*7%90)))
	}
	s.add(name, joined(lines))
	return lines
}

func joined(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s *site) content(name string) string {
	b, err := os.ReadFile(s.path(name))
	require.NoError(s.t, err)
	return string(b)
}

func (s *site) write(name, text string) {
	require.NoError(s.t, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s *site) rename(from, to string) { require.NoError(s.t, os.Rename(s.path(from), s.path(to))) }

func (s *site) remove(name string) { require.NoError(s.t, os.Remove(s.path(name))) }

func (s *site) age(name string, by time.Duration) {
	then := s.opt.Now.Add(-by)
	require.NoError(s.t, os.Chtimes(s.path(name), then, then))
}

func (s *site) pack(from, to string) {
	var b bytes.Buffer
	if strings.HasSuffix(to, ".zst") {
		w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16))
		require.NoError(s.t, err)
		b.Write(w.EncodeAll([]byte(s.content(from)), nil))
	} else {
		w := gzip.NewWriter(&b)
		_, err := w.Write([]byte(s.content(from)))
		require.NoError(s.t, err)
		require.NoError(s.t, w.Close())
	}
	s.write(to, b.String())
}

func (s *site) cursor(path string) (c Cursor) {
	if b := s.saved[path]; b != nil {
		require.NoError(s.t, json.Unmarshal(b, &c))
	}
	return c
}

func (s *site) read() []string { return s.readUpTo(-1) }

// readUpTo runs a cycle that is killed after limit lines, if limit is not negative.
func (s *site) readUpTo(limit int) (got []string) {
	s.lines, s.skips, s.bytesRead = nil, nil, 0
	sources := Find(s.patterns, nil).Sources
	if len(sources) == 0 {
		sources = []Source{{Path: s.patterns[0], Named: true}}
	}
	before := map[string]Cursor{}
	for path := range s.saved {
		before[path] = s.cursor(path)
	}
	heads := map[string]Heads{}
	for path, cursor := range before {
		heads[path] = cursor.Heads()
	}
	known := NewKnown(maps.All(heads), func(path string) Cursor { return before[path] })
	for _, src := range sources {
		opt := s.opt
		opt.Watched = func(path string) bool {
			return slices.ContainsFunc(sources, func(other Source) bool { return other.Path == path || slices.Contains(other.Older, path) })
		}
		opt.Known = known
		if before[src.Path].Unchanged(src, opt) || src.Path == s.dir {
			continue
		}
		r, err := Open(src, before[src.Path], opt)
		if err != nil {
			require.ErrorIs(s.t, err, fs.ErrNotExist)
			continue
		}
		for len(got) != limit && r.Next() {
			got, s.lines = append(got, string(r.Line().Text)), append(s.lines, *r.Line())
		}
		require.NoError(s.t, r.Err())
		s.saved[src.Path], err = json.Marshal(r.Cursor())
		require.NoError(s.t, err)
		s.skips, s.bytesRead = append(s.skips, r.Skipped()...), s.bytesRead+r.BytesRead()
		s.restarted, s.partial = r.Restarted(), r.Partial()
		require.NoError(s.t, r.Close())
	}
	return got
}

// gives checks that a cycle reads just these lines, in order, and that the next reads none.
func (s *site) gives(want ...[]string) {
	require.Equal(s.t, slices.Concat(want...), s.read())
	last := *s
	require.Empty(s.t, s.read(), "read twice")
	*s = last
}

func (s *site) open(name string) *Reader {
	r, err := Open(Source{Path: s.path(name), Named: true}, s.cursor(s.path(name)), s.opt)
	require.NoError(s.t, err)
	return r
}

func drain(r *Reader) (lines []string) {
	for r.Next() {
		lines = append(lines, string(r.Line().Text))
	}
	return lines
}
