package cache

import (
	"encoding/binary"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"
)

func FuzzDormantIndex(f *testing.F) {
	index := &Index{fingerprint: 7, locks: map[lockFolder]bool{{"claude", "/h/sessions"}: true}, entries: []entry{
		{key: "/h/a.jsonl", format: "claude", names: "a", stamp: 1 << 60, size: 900, since: -1}, {key: "/h/b.jsonl", flags: isGone},
		{key: "/h/c.log", flags: isLog, heads: "0123456789", notes: "levels were inferred"},
	}}
	f.Add(index.Encode()[8:])
	f.Fuzz(func(t *testing.T, body []byte) {
		stored := append(binary.LittleEndian.AppendUint64(nil, xxhash.Sum64(body)), body...)
		decoded := Decode(string(stored))
		if decoded == nil {
			return
		}
		require.Nil(t, decoded.Encode(), "it needs no storing")
		decoded.stored = false
		again := Decode(string(decoded.Encode()))
		again.stored = false
		require.Equal(t, decoded, again)
		stored[len(stored)/2] ^= 1
		require.Nil(t, Decode(string(stored)))
	})
}
