package forge_test

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/peertest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

func endlessPages(page string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</pulls?page=2>; rel="next"`)
		_, _ = io.WriteString(w, page)
	}
}

func TestABadForgeMeetsALimit(t *testing.T) {
	const slow, much = "did not answer in time", "100000 items or 128 MiB"
	for name, c := range map[string]struct {
		ill  http.HandlerFunc
		want string
		// mib bounds all that is allocated, garbage too.
		mib int
	}{
		"hangs":           {peertest.Hang, slow, 4},
		"drips":           {peertest.Drip(200, "[", " "), slow, 4},
		"never ends":      {peertest.Flood(200, "[", "{},"), "larger than 32 MiB", 200},
		"zipped":          {peertest.Zipped(200, "[", " "), "larger than 32 MiB", 200},
		"endless error":   {peertest.Flood(500, "", "no "), "larger than 32 MiB", 200},
		"endless headers": {peertest.EndlessHeaders, "headers exceeded 65536 bytes", 4},
		"endless hints":   {peertest.EndlessHints, "headers exceeded 65536 bytes", 4},
		"tiny items":      {endlessPages("[" + strings.Repeat("{},", 1e6) + "{}]"), much, 32},
		"deep nesting":    {endlessPages(strings.Repeat("[", 1e6)), much, 16},
		"many full pages": {endlessPages("[" + strings.Repeat("{},", 999) + "{}]"), much, 300},
		"many long pages": {endlessPages(`[{"body":"` + strings.Repeat("a", 4<<20) + `"}]`), much, 1200},
	} {
		t.Run(name, func(t *testing.T) {
			if c.mib > 1000 {
				testenv.Costly(t, "it decodes 128 MiB")
			}
			peer := peertest.Serve(t, c.ill, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "[]") }))
			client, patience := connect(t, config.Forge{Project: "owner/shop", URL: peer.URL}, rand.Text()), 5*time.Minute
			if c.want == slow {
				patience = 100 * time.Millisecond
			}
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			var err error
			assert.Less(t, peertest.Allocated(func() { _, err = client.Pulls(ctx, "", branch) })>>20, c.mib)
			require.ErrorContains(t, err, c.want)

			peer.Heal()
			_, err = client.Pulls(t.Context(), "", branch)
			require.NoError(t, err)
		})
	}
}
