package branch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/peertest"
)

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }

// behind returns a forge, and a clone that reaches it through a peer. That answers one route ill, until it is healed.
func behind(t *testing.T, route string, ill func(well http.Handler) http.HandlerFunc) (*Repo, *peertest.Peer) {
	f := forgetest.Fake(t)
	f.Push(forgetest.Base, "Start", map[string]string{"start": "x"})
	to, err := url.Parse(f.CloneURL)
	require.NoError(t, err)
	well := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: to.Scheme, Host: to.Host})
	routes := http.NewServeMux()
	routes.Handle("/", well)
	routes.Handle(to.Path+route, ill(well))
	peer := peertest.Serve(t, routes, well)
	r := open(t, peer.URL+to.Path, f.Token)
	r.remote.(*server).limits = limits{patience: time.Minute, listing: 1 << 20, pack: 1 << 20}
	return r, peer
}

func TestABadGitServerMeetsALimit(t *testing.T) {
	const listing, fetch, push, slow = "/info/refs", "/git-upload-pack", "/git-receive-pack", "less than 16 KiB in 500ms"
	hash := strings.Repeat("1", 40)
	greeting := packet("# service=git-upload-pack\n") + "0000" + packet(hash+" HEAD\x00ofs-delta\n")
	ref, nak, report := packet(hash+" refs/heads/more\n"), "0000"+packet("NAK\n"), packet("\x01"+packet("unpack ok\n"))
	ok := packet("\x01" + packet("ok refs/heads/a\n")) // on the side band, like report
	// A pack of one blob, in stored blocks of zlib that never end.
	pack, block := nak+"PACK\x00\x00\x00\x02\x00\x00\x00\x01\xbf\xff\xff\xff\x07\x78\x01", "\x00\xff\x00\x00\xff"+strings.Repeat("x", 255)
	for name, c := range map[string]struct {
		route string
		ill   http.HandlerFunc
		want  string
	}{
		"listing hangs":      {listing, peertest.Hang, slow},
		"listing drips":      {listing, peertest.Drip(200, greeting, ref), slow},
		"listing never ends": {listing, peertest.Flood(200, greeting, ref), "list of refs is over 1.0 MiB"},
		"zipped listing":     {listing, peertest.Zipped(200, greeting, ref), "list of refs is over 1.0 MiB"},
		"endless headers":    {listing, peertest.EndlessHeaders, "headers exceeded 65536 bytes"},
		"endless error":      {listing, peertest.Zipped(404, "", "no "), "repository not found"},
		"fetch hangs":        {fetch, peertest.Hang, slow},
		"pack drips":         {fetch, peertest.Drip(200, pack, block), slow},
		"pack never ends":    {fetch, peertest.Flood(200, pack, block), "pack is over 1.0 MiB"},
		"pack boasts":        {fetch, peertest.Flood(200, nak+"PACK\x00\x00\x00\x02\x7f\xff\xff\xff", "x"), "over 5000000 objects"},
		"push hangs":         {push, peertest.Hang, slow},
		"report drips":       {push, peertest.Drip(200, report, ok), slow},
		"report never ends":  {push, peertest.Flood(200, report, ok), "answer to the push is over 1.0 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			r, peer := behind(t, c.route, func(http.Handler) http.HandlerFunc { return c.ill })
			var pushed string
			sync := func() error {
				tips, err := r.Fetch(t.Context())
				if err != nil {
					return err
				}
				pushed = commitOn(t, r, tips.Base, map[string][]byte{"a": {}}).Hash
				return r.Push(t.Context(), "", pushed)
			}
			if c.want == slow {
				r.remote.(*server).limits.patience = 500 * time.Millisecond
			}
			var err error
			assert.Less(t, peertest.Allocated(func() { err = sync() }), 64<<20)
			require.ErrorContains(t, err, c.want)
			assert.Less(t, len(err.Error()), 2*maxComplaintBytes)
			litter, err := filepath.Glob(filepath.Join(r.options.Dir, "objects", "pack", "tmp_*"))
			require.NoError(t, err)
			assert.Empty(t, litter)

			peer.Heal()
			r.remote.(*server).limits = usualLimits
			require.NoError(t, sync())
			tips, err := r.Fetch(t.Context())
			require.NoError(t, err)
			assert.Equal(t, pushed, tips.Head)
		})
	}
}

func TestAPushWhoseAnswerNeverComesIsFoundOnTheServer(t *testing.T) {
	r, _ := behind(t, "/git-receive-pack", func(well http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, request *http.Request) {
			well.ServeHTTP(httptest.NewRecorder(), request)
			peertest.EndlessHeaders(w, request)
		}
	})
	tips, err := r.Fetch(t.Context())
	require.NoError(t, err)
	pushed := commitOn(t, r, tips.Base, map[string][]byte{"a": {}}).Hash
	require.ErrorIs(t, r.Push(t.Context(), "", pushed), ErrMoved)
	tips, err = r.Fetch(t.Context())
	require.NoError(t, err)
	assert.Equal(t, pushed, tips.Head)
}
