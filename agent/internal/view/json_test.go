package view

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestStreamedSessionsAreWrittenAsWholeOnesAre(t *testing.T) {
	t.Parallel()
	for _, sessions := range [][]finding.Session{nil, {}, {{ID: "a"}}, {{ID: "a"}, {ID: "b", Parent: "a"}}} {
		rep := &report.Report{Findings: make([]report.Finding, 2), Sessions: sessions}
		var whole, streamed bytes.Buffer
		require.NoError(t, render.JSON(&whole, rep))
		require.NoError(t, WriteJSON(&streamed, rep))
		assert.Equal(t, whole.String(), streamed.String())
	}
}
