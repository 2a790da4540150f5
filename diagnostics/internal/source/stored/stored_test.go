package stored

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestEachKindKeepsItsStoredKeys(t *testing.T) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	keys := func(summary []byte) []string {
		var object map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(summary, &object))
		return slices.Sorted(maps.Keys(object))
	}
	for _, content := range []string{
		`"transcript":{"threads":[{}]}`, `"log":{}`, `"command":{}`, `"log":{},"command":{}`, `"probe":{}`,
		`"host_log":{}`, `"roster":{}`, `"history":{}`, `"server":{}`,
	} {
		summary := []byte(`{"version":1,` + content + `}`)
		src := &source.Source{Saved: source.Saved{Source: "/a", Summary: summary}}
		require.NoError(t, Decode(src, r), content)
		require.NotNil(t, src.Summary.Content, content)
		_, err := Encode(src)
		require.NoError(t, err)
		assert.Equal(t, keys(summary), keys(src.Saved.Summary))
	}
}
