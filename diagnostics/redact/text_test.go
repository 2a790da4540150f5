package redact

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSprintfWithholdsWhatSkippedTheDoor(t *testing.T) {
	got := Sprintf("%s %d %s %t %s %v", Const("a"), 2, time.Minute, true, "raw", nil)
	assert.Equal(t, "a 2 1m0s true [withheld] [withheld]", got.String())
}

func TestJoinAndOneLine(t *testing.T) {
	assert.Equal(t, "a b, c", Join([]Text{Const(" a\n\tb"), {}, Const("c")}, ", ").OneLine().String())
	assert.True(t, Join(nil, ",").IsZero())
}

func TestClipSplitsNoCharacterOrMask(t *testing.T) {
	text := Const("éé" + maskEmail + " and more")
	for limit, want := range map[int]string{2: "", 6: "é…", 15: "éé…", 23: "éé" + maskEmail + "…", 29: text.s} {
		assert.Equal(t, want, text.Clip(limit).String())
	}
}

func TestUnmarshalAppliesNewPatterns(t *testing.T) {
	type saved struct {
		Notes []Text        `json:"notes"`
		Wait  time.Duration `json:"wait"`
	}
	data, err := json.Marshal(saved{[]Text{Const("see ACME-7")}, time.Second})
	require.NoError(t, err)
	var got saved
	require.Error(t, json.Unmarshal(data, &got))
	r := redactor(t, Options{Patterns: []string{`ACME-\d`}})
	require.NoError(t, r.Unmarshal(data, &got))
	assert.Equal(t, saved{[]Text{Const("see " + maskCustom)}, time.Second}, got)
	require.Error(t, r.Unmarshal([]byte(`{"notes":[1]}`), &got))
}
