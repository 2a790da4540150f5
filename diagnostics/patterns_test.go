package diagnostics_test

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func findPatterns(t *testing.T, log string, byLine bool) (*diagnostics.Patterns, error) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	return diagnostics.FindPatterns(r, strings.NewReader(log), "app.log", byLine)
}

func TestPatternsSeePastHeaders(t *testing.T) {
	t.Parallel()
	// The first two lines of each log are one message, and the third is another.
	for name, log := range map[string]string{
		"columns before the time": `- 1767000000 K04-A1 2026-01-03-15.42.50.675872 K04-A1 SYS CORE INFO parity fault mended
COREFLT 1767000001 NULL 2026-01-03-15.42.51.675872 NULL SYS PROBE FATAL parity fault mended
- 1767000002 K04-A1 2026-01-03-15.42.52.675872 K04-A1 SYS CORE INFO parity fault found`,
		"bars": `20260123-22:15:29:606|Walk_Svc|300|onTick 3579
20260124-1:5:9:61|Walk_Svc|41|onTick 35##2
20260124-1:5:9:62|Walk_Svc|41|onStop 35`,
		"request ids": `2026-01-16 00:00:00.008 2574 INFO shop.web [req-38 11 - -] 10.1.1.1,10.1.1.2 "GET /v2/a HTTP/1.1" status: 404
2026-01-16 00:00:00.009 2575 INFO shop.meta [-] 10.1.1.1 "GET /b/ HTTP/1.1" status: 200
2026-01-16 00:00:00.010 2575 INFO shop.meta [-] 10.1.1.1 "GET /b/ HTTP/1.1" status: 500`,
		"only a level": "2026-01-16T00:00:00Z WARNING\r\n2026-01-16T00:00:01Z WARNING\r\n2026-01-16T00:00:02Z CRITICAL\r\n",
	} {
		found, err := findPatterns(t, log, true)
		require.NoError(t, err)
		assert.Equal(t, []int{1, 1, 2}, slices.Collect(found.LineIDs), name)
	}
}

func TestPatternsReadGzip(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte("took 1 ms\ntook 2 ms"))
	require.NoError(t, err)
	require.NoError(t, w.Close())

	found, err := findPatterns(t, packed.String(), false)
	require.NoError(t, err)
	assert.Equal(t, []diagnostics.Pattern{{ID: 1, Text: redact.Const("took <*>"), Count: 2, Share: 1}}, found.Templates)

	_, err = findPatterns(t, packed.String()[:packed.Len()-6], false)
	assert.ErrorContains(t, err, "app.log")
}

func TestPatternsOwnUpToALineTheyLeftOut(t *testing.T) {
	t.Parallel()
	log := "first\n" + strings.Repeat("x", 17<<20) + "\nlast\n"
	found, err := findPatterns(t, log, false)
	require.NoError(t, err)
	assert.EqualValues(t, 2, found.Messages)
	assert.Len(t, found.Skipped, 1)

	_, err = findPatterns(t, log, true)
	assert.ErrorContains(t, err, "not every line")
}
