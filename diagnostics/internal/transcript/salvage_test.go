package transcript

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

const (
	one = `{"text":"a \"}\" \\","timestamp":1}`
	two = `{"data":{"n":2},"timestamp":2}`
)

func TestSalvage(t *testing.T) {
	for name, c := range map[string]struct {
		file    string
		records []string
		damage  []Damage
	}{
		"sound, with a blank line":     {one + "\n\n" + two, []string{one, two}, []Damage{Sound, Sound, Sound}},
		"an escaped NUL is sound":      {`{"a":"\u0000"}`, []string{`{"a":"\u0000"}`}, []Damage{Sound}},
		"NULs before a record":         {"\x00\x00" + one, []string{one}, []Damage{NULs}},
		"NULs alone":                   {"\x00\x00", nil, []Damage{NULs}},
		"joined":                       {one + two, []string{one, two}, []Damage{Joined}},
		"torn":                         {one[:12] + one, []string{one}, []Damage{Torn}},
		"cut after a nested object":    {two[:15] + "\n" + one, []string{one}, []Damage{Broken, Sound}},
		"torn after broken":            {one[:5] + "\n" + one[:12] + two, []string{two}, []Damage{Broken, Torn}},
		"joined after broken":          {one[:5] + "\n" + one + two, []string{one, two}, []Damage{Broken, Joined}},
		"torn after whole":             {one + two[:15], []string{one}, []Damage{Torn}},
		"torn before one with no time": {one[:12] + `{"a":1}`, []string{`{"a":1}`}, []Damage{Torn}},
		"NULs between whole and torn":  {one + "\x00" + two[:9], []string{one}, []Damage{NULs}},
		"NULs after a nested object":   {two[:15] + "\x00\x00", nil, []Damage{NULs}},
		"split after broken":           {one[:12] + "\n{\"a\":\"x\nz\"}", []string{`{"a":"x\nz"}`}, []Damage{Broken, Broken, Split}},
		"split":                        {"{\"a\":\"x\n\ny\nz\"}", []string{`{"a":"x\n\ny\nz"}`}, []Damage{Broken, Piece, Piece, Split}},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "t.jsonl")
			require.NoError(t, os.WriteFile(path, []byte(c.file), 0o600))
			for _, restart := range []bool{false, true} {
				var s Salvager
				var records []string
				var damage []Damage
				offset := int64(0)
				for text := range strings.SplitSeq(c.file, "\n") {
					got, how := s.Records(tail.Line{Text: []byte(text), Path: path, Offset: offset})
					for _, record := range got {
						records = append(records, record.Raw())
					}
					damage, offset = append(damage, how), offset+int64(len(text))+1
					if restart {
						saved, err := json.Marshal(s)
						require.NoError(t, err)
						s = Salvager{}
						require.NoError(t, json.Unmarshal(saved, &s))
					}
				}
				assert.Equal(t, c.records, records)
				assert.Equal(t, c.damage, damage)
			}
		})
	}
}

func TestWhole(t *testing.T) {
	assert.True(t, Whole([]byte(one)))
	assert.True(t, Whole([]byte("\x00\x00")))
	assert.False(t, Whole([]byte(two[:15])))
	assert.False(t, Whole([]byte("2026")), "valid JSON, but no record")
}

func TestSafeID(t *testing.T) {
	assert.Equal(t, "ses_1.a:b-c", SafeID("ses_1.a:b-c"))
	assert.Equal(t, "_rf_.._.._x___", SafeID("-rf ../../x;\x1b`"))
	assert.Len(t, SafeID(strings.Repeat("a", 999)), maxID)
}

func FuzzSalvage(f *testing.F) {
	f.Add(one + two + "\n" + one[:9] + "\n" + one[9:])
	f.Fuzz(func(t *testing.T, file string) {
		var s Salvager
		for text := range strings.SplitSeq(file, "\n") {
			records, _ := s.Records(tail.Line{Text: []byte(text)})
			for _, record := range records {
				assert.True(t, json.Valid([]byte(record.Raw())), record.Raw())
			}
		}
	})
}
