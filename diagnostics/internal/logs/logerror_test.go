package logs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func newReader(t testing.TB) *Reader {
	redactor, err := redact.New(redact.Options{})
	require.NoError(t, err)
	now := time.Date(2026, 12, 21, 12, 0, 0, 0, time.UTC)
	return new(State).Reader(&fold.Env{Redactor: redactor, Now: now, Modified: now}, Options{}, nil)
}

// distinctError returns a line that shares its template with no other. Words in capitals never merge.
func distinctError(n int) *tail.Line {
	word := strings.Map(func(digit rune) rune { return digit - '0' + 'G' }, fmt.Sprint(n))
	return &tail.Line{Text: []byte("2026-12-21T10:00:00Z ERROR the queue lost QX" + word), Path: "app.log"}
}

func TestKnownErrorsCostNoAllocationHoweverManyTemplates(t *testing.T) {
	r := newReader(t)
	var lines []*tail.Line
	for n := range 2000 {
		lines = append(lines, distinctError(n))
	}
	round := func() {
		for _, line := range lines {
			r.Line(line)
		}
	}
	for range sampled + 2 {
		round()
	}
	assert.Zero(t, testing.AllocsPerRun(2, round))
}

func TestDistinctErrorsBeyondTheLimitAreCountedTogether(t *testing.T) {
	const beyond = 5000
	r := newReader(t)
	for n := range template.MaxTemplates + beyond {
		r.Line(distinctError(n))
	}
	r.Line(&tail.Line{Text: []byte("2026-12-21T10:00:00Z INFO done"), Path: "app.log"})
	r.Flush()
	counted := r.env.Take()
	require.Len(t, counted, template.MaxTemplates+1)
	assert.Equal(t, template.Overflow, counted[0].Title, "the largest count comes first")
	assert.EqualValues(t, beyond, counted[0].Count)
}
