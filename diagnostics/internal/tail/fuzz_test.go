package tail

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/require"
)

// FuzzEncodings checks that text reads the same however it is stored, and however a pipe cuts it up.
func FuzzEncodings(f *testing.F) {
	f.Add("one\r\n\ntwo 😀 \u0a00\u010a\nlast")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") || len(text) > sniffSize/4 {
			return
		}
		text = "first\n" + text
		want := drain(Stream(strings.NewReader("\ufeff"+text), "-"))
		for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
			var stored []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
				stored = order.AppendUint16(stored, unit)
			}
			require.Equal(t, want, drain(Stream(bytes.NewReader(stored), "-")))
			if want != nil { // what is binary is told by what has arrived
				require.Equal(t, want, drain(Stream(iotest.OneByteReader(bytes.NewReader(stored)), "-")))
			}
		}
	})
}

// FuzzResume checks that a reader that is stopped after any line, plain or packed, goes on as if it had not been.
func FuzzResume(f *testing.F) {
	for _, content := range []string{"a\r\nb\n\nc", "a\rb\rc\r", "\xff\xfea\x00\n\x00b\x00\n\x00c", "\x00\x00\x00a\nb\x00\x00\nc\n", "\x1f\x8b\x08"} {
		f.Add(content, uint8(1), false)
		f.Add(content, uint8(2), true)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string, stop uint8, packed bool) {
		s := newSite(t, dir, "app.log")
		s.opt.ToEnd = true
		if s.write("app.log", content); packed {
			s.pack("app.log", "app.log")
		}
		want := s.read()
		clear(s.saved)
		first := s.readUpTo(int(stop))
		require.Equal(t, want, append(first, s.read()...))
		require.Empty(t, s.read())
	})
}

// FuzzDamagedCursor checks that whatever a saved cursor holds, no more is read than the file holds.
func FuzzDamagedCursor(f *testing.F) {
	s := newSite(f, f.TempDir(), "app.log")
	s.log("app.log", 3)
	s.read()
	path, content := s.path("app.log"), s.content("app.log")
	f.Add(s.saved[path])
	f.Add([]byte(`{"seen":true,"marks":[{"role":1,"offset":-1,"tail_len":-1,"ends":"AA==","layout":{"start":-5}}]}`))
	s.write("app.log", content+"last\n")
	f.Fuzz(func(t *testing.T, saved []byte) {
		var c Cursor
		if json.Unmarshal(saved, &c) != nil {
			return
		}
		r, err := Open(Source{Path: path, Named: true}, c, s.opt)
		require.NoError(t, err)
		defer r.Close()
		for _, line := range drain(r) {
			require.LessOrEqual(t, len(line), 2*len(content))
		}
		require.LessOrEqual(t, r.BytesRead(), int64(len(content+"last\n")))
		require.NoError(t, r.Err())
	})
}

// FuzzGlob checks that the search leaves out no folder that holds a match.
func FuzzGlob(f *testing.F) {
	f.Add("*/{a,b/c}/**/*.log", "x/b/c/d/e.log")
	f.Add("[a-c]?/x", "ab/x")
	f.Fuzz(func(t *testing.T, pattern, below string) {
		g := glob{base: filepath.FromSlash("/base"), pattern: pattern}
		path := filepath.Join(g.base, below)
		if pattern == "" || len(pattern) > 24 || !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(below) || !g.matches(path) {
			return
		}
		for dir := filepath.Dir(path); dir != g.base; dir = filepath.Dir(dir) {
			require.True(t, g.mayMatchUnder(dir), dir)
		}
	})
}

func FuzzRotatedName(f *testing.F) {
	for _, name := range []string{"app.log.1", "app.log-20261221.gz", "app.1.log", "app-1766000000.log", "app-2766000000.log", "app.old", ".gz"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if r, rotated := parseRotation(name); rotated {
			require.NotEmpty(t, r.live)
			require.Less(t, len(r.live), len(name), "a file is its own rotation")
		}
	})
}
