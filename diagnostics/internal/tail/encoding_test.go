package tail

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestEncodingsWrittenAByteAtATime(t *testing.T) {
	want := []string{"first line", "", "a — b 😀 \u0a0a\u0d0a", "last"}
	wide := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, bom).NewEncoder().String(strings.Join(want, "\r\n") + "\r\n")
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"utf-8 bom": "\xef\xbb\xbf" + joined(want),
		"crlf":      strings.Join(want, "\r\n") + "\r\n",
		"cr":        strings.Join(want, "\r") + "\r",
		"le bom":    wide(unicode.LittleEndian, unicode.UseBOM),
		"be bom":    wide(unicode.BigEndian, unicode.UseBOM),
		"le":        wide(unicode.LittleEndian, unicode.IgnoreBOM),
		"be":        wide(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, t.TempDir(), "app.log")
			var got []string
			for i := range len(text) {
				s.add("app.log", text[i:i+1])
				got = append(got, s.read()...)
			}
			require.Equal(t, want, got)

			r := s.open("app.log")
			defer r.Close()
			require.Equal(t, joined(want), strings.ReplaceAll(string(r.Sample()), "\r\n", "\n"))
			require.Equal(t, want, drain(Stream(iotest.OneByteReader(strings.NewReader(text)), "-")))
		})
	}
}

func TestInvalidBytesAndNULRunsAreText(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	run := strings.Repeat("\x00", 5000)
	s.opt.ToEnd, s.opt.Rewrites = true, true
	s.add("app.log", "caf\xe9\n10%\r20%\n"+run)
	s.gives([]string{"caf\xe9", "10%\r20%", run})
}

func TestRoomSetAsideIsReadOnceFilled(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.opt.ToEnd = true
	s.write("app.log", "one\n\x00\x00\x00\x00\x00\x00")
	s.gives([]string{"one"})
	s.write("app.log", "one\ntwo\n\x00\x00")
	s.gives([]string{"two"})
}

func TestABinaryFile(t *testing.T) {
	s := newSite(t, t.TempDir(), "core.log")
	b := make([]byte, 4096)
	for i := range b {
		b[i] = byte(i)
	}
	s.write("core.log", string(b))
	s.gives()
	require.Equal(t, []Skip{{4096, reasonBinary}}, s.skips)
}

func TestAStreamIsSampledAndReadToItsEnd(t *testing.T) {
	text := strings.Repeat("some line\n", 40000) + "last"
	r := Stream(strings.NewReader(text), "-")
	defer r.Close()
	require.Equal(t, text[:sampleSize], string(r.Sample()))
	require.Equal(t, strings.Split(text, "\n"), drain(r))
	require.EqualValues(t, len(text), r.BytesRead())
	require.Equal(t, "-", r.Line().Path)
}
