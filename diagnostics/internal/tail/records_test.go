package tail

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
)

func recordsSite(t *testing.T) *site {
	s := newSite(t, t.TempDir(), "export.json")
	s.opt.Split = func([]byte) bool { return true }
	return s
}

func inUTF16(text string) string {
	b := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

func TestJSONIsSplitIntoRecords(t *testing.T) {
	const a, b = `{"msg":"a } \" ]"}`, `{"msg":"é","at":[{"n":1}]}`
	const spreadA, spreadB = "{\n  \"msg\": \"a } \\\" ]\"\n}", "{\n  \"msg\": \"é\",\n  \"at\": [{\"n\": 1}]\n}"
	for text, want := range map[string][]string{
		"[" + a + "," + b + "]":                     {a, b},
		"[\n" + spreadA + ",\n" + spreadB + "\n]\n": {a, b},
		"```json\n// é\n[" + spreadA + "]\n":        {a},
		"[" + a + "]\n[" + b + "]\n":                {a, b},
		spreadA + "\n" + spreadB + "\n":             {a, b},
		`{"é":1,"events":[` + a + "," + b + "]}":    {a, b},
		`{"events":[` + a + `],"next":"x"}`:         {a, `],"next":"x"}`},
		"[" + a + ",\n[later] text\n" + b + "]":     {a, "[later] text", b},
		`{"level":"error","causes":[` + a + "]}\n":  {`{"level":"error","causes":[` + a + "]}"},
		`{"causes":[` + a + "]}\n{}\n":              {`{"causes":[` + a + "]}", "{}"},
		"{\n\"name\": \"shop\"\n}\n":                {"{", `"name": "shop"`, "}"},
		"[2026-12-21] " + a + "\n":                  {"[2026-12-21] " + a},
	} {
		for _, stored := range []string{text, utf8Mark + strings.ReplaceAll(text, "\n", "\r\n"), inUTF16(text)} {
			s := recordsSite(t)
			s.write("export.json", stored)
			require.Equal(t, want, s.read(), "%q", stored)
			require.Empty(t, s.skips)
			require.Empty(t, s.read())
			require.False(t, s.cursor(s.path("export.json")).Held)

			r := StreamRecords(strings.NewReader(stored), "-", s.opt.Split)
			r.Sample()
			require.Equal(t, want, drain(r), "%q", stored)
		}
	}
}

func TestAListThatGrowsIsReadOn(t *testing.T) {
	s := recordsSite(t)
	var records []string
	for n := range 30000 { // on one line, and larger than the buffer
		records = append(records, fmt.Sprintf(`{"msg":"record %d"}`, n))
	}
	s.write("export.json", "["+strings.Join(records[:20000], ",")+"]\n")
	require.Equal(t, records[:7], s.readUpTo(7))
	s.gives(records[7:20000])
	whole := "[" + strings.Join(records, ",") + "]\n"
	s.write("export.json", whole[:len(whole)-9])
	s.gives(records[20000:29999])
	s.write("export.json", whole)
	s.gives(records[29999:])
	require.Empty(t, s.skips)
}

func TestABrokenRecordCostsOnlyItself(t *testing.T) {
	for _, broken := range []string{`{"msg":"open}`, `{"msg":"b"`, `{"msg":b}`} {
		s := recordsSite(t)
		s.write("export.json", "[\n{\"msg\": \"a\"},\n"+broken+",\n{\n\"msg\": \"c\"}\n]\n")
		got := s.read()
		require.Len(t, got, 3, broken)
		require.Contains(t, got[1], broken)
		require.JSONEq(t, `{"msg":"c"}`, got[2])
		require.EqualValues(t, 4, s.lines[2].Number)
		require.Equal(t, reasonInvalid, s.skips[0].Reason)
	}
}
