package query_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestPickSession(t *testing.T) {
	known := []finding.Session{{ID: "abc:child"}, {ID: "abc"}, {ID: "xy1"}, {ID: "xy1"}}
	for prefix, want := range map[string]string{"abc": "abc", "abc:": "abc:child", "x": "xy1"} {
		s, err := query.PickSession(known, prefix)
		require.NoError(t, err)
		assert.Equal(t, want, s.ID)
	}
	_, err := query.PickSession(known, "ab")
	require.ErrorContains(t, err, "abc:child")
	_, err = query.PickSession(known, "q")
	require.ErrorContains(t, err, "no session")
}

func TestPartsKeepEachSessionsOwnWords(t *testing.T) {
	d, _ := stocked(t,
		seen("/active", finding.Finding{ID: "a", Sessions: []string{"active"}, LastSeen: now, Title: redact.Const("make")}),
		seen("/asleep", finding.Finding{ID: "a", Sessions: []string{"asleep"}, LastSeen: old, Title: redact.Const("ls")}))
	f, err := d.FindingOn(t.Context(), now, "", "a")
	require.NoError(t, err)
	titles := map[string]string{}
	for _, part := range f.Parts {
		titles[part.Sessions[0]] = part.Title.String()
	}
	assert.Equal(t, map[string]string{"active": "make", "asleep": "ls"}, titles)
}
