package model

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/peertest"
)

func TestABadServerMeetsALimit(t *testing.T) {
	const slow, large = "did not answer within 200ms", "over the limit of 1048576 bytes"
	for name, c := range map[string]struct {
		ill  http.HandlerFunc
		want string
	}{
		"hangs":           {peertest.Hang, slow},
		"drips":           {peertest.Drip(200, "{", " "), slow},
		"error drips":     {peertest.Drip(500, "{", " "), slow},
		"never ends":      {peertest.Flood(200, "{", " "), large},
		"zipped":          {peertest.Zipped(200, "{", " "), large},
		"endless error":   {peertest.Zipped(400, "", "no "), "HTTP 400: no no"},
		"endless headers": {peertest.EndlessHeaders, "headers exceeded 65536 bytes"},
		"endless hints":   {peertest.EndlessHints, "headers exceeded 65536 bytes"},
		"tiny choices":    {respond(200, `{"choices":[`+strings.Repeat("{},", 3e5)+"{}]}"), "over 1000 items"},
		"deep error":      {respond(400, strings.Repeat("[", 1e6)), "nested too deeply"},
	} {
		t.Run(name, func(t *testing.T) {
			peer, r := peertest.Serve(t, c.ill, respond(200, hello)), &rig{allowed: 100}
			r.connect(t, peer.URL, key)
			if c.want == slow {
				r.cfg.Timeout.Duration = 200 * time.Millisecond
			}
			assert.Less(t, peertest.Allocated(func() { assert.ErrorContains(t, r.failure(t.Context(), t), c.want) }), 32<<20)
			assert.Equal(t, 1, r.used.Calls, "it may be billed, so it is not sent again")

			peer.Heal()
			r.cfg.Timeout.Duration = time.Minute
			answer, err := r.Ask(t.Context(), prompt, r)
			require.NoError(t, err)
			assert.Equal(t, "hello", answer)
		})
	}
}
