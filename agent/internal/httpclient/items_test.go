package httpclient

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestItems(t *testing.T) {
	for text, want := range map[string]int{
		``: 0, `{"a":"[1,2]"}`: 0, `[]`: 0, `[{},null,[1,2]]`: 5, `{"a":[1],"a":["` + "\xff" + `"]} [3]`: 2, `[1,2,oops`: 2,
	} {
		assert.Equal(t, want, Items([]byte(text)), text)
	}
	assert.Greater(t, Items([]byte(strings.Repeat(`{"a":`, maxDepth+1))), 1<<30)
}

func elements(value any) (n int) {
	switch value := value.(type) {
	case []any:
		for _, inner := range value {
			n += 1 + elements(inner)
		}
	case map[string]any:
		for _, inner := range value {
			n += elements(inner)
		}
	}
	return n
}

func FuzzItemsCoversWhatIsDecoded(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"b":[[],"\ud800"]}],"a":[2]} x`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var value any
		_ = json.NewDecoder(bytes.NewReader(data)).Decode(&value)
		require.GreaterOrEqual(t, Items(data), elements(value))
	})
}
