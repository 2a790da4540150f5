package notify

import (
	"net/http"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/peertest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestNewsOutlastsABadServerAndIsSentOnce(t *testing.T) {
	for _, kind := range []string{config.Slack, config.Discord, config.Ntfy, config.Webhook} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t, kind)
			w.raise("disk full", finding.Warning)
			var first string
			for _, c := range []struct {
				ill     http.HandlerFunc
				timeout time.Duration
				want    string
			}{
				{peertest.EndlessHeaders, time.Minute, "headers exceeded 65536 bytes"},
				{peertest.EndlessHints, time.Minute, "headers exceeded 65536 bytes"},
				{peertest.Flood(500, "", "no "), time.Minute, "HTTP 500"},
				{peertest.Zipped(500, "", "no "), time.Minute, "HTTP 500"},
				{peertest.Drip(500, "", "no "), 200 * time.Millisecond, "HTTP 500|no whole answer"},
				{peertest.Hang, 200 * time.Millisecond, "no whole answer within 200ms"},
			} {
				w.answers(c.ill)
				w.entry.Timeout.Duration = c.timeout
				assert.Less(t, peertest.Allocated(func() {
					result := w.notify()
					assert.Regexp(t, c.want, result.Error.String())
					assert.Equal(t, 1, result.Waiting)
				}), 32<<20)
				if tries := w.take(); first == "" {
					first = tries[0].body
				}
				w.now = w.now.Add(maxBackoff)
			}

			// The status is the receipt, whatever follows it.
			w.answers(peertest.Flood(200, "", "ok "))
			w.entry.Timeout.Duration = time.Minute
			assert.Equal(t, 1, w.notify().Sent)
			w.now = w.now.Add(maxBackoff)
			assert.Zero(t, w.notify().Waiting)
			sent := w.take()
			require.Len(t, sent, 1)
			assert.Equal(t, first, sent[0].body)
		})
	}
}

func TestMailOutlastsABadServerAndIsSentOnce(t *testing.T) {
	w := mailWorld(t, nil, func(c *textproto.Conn) {
		for c.PrintfLine("220-%s", strings.Repeat("x", 4000)) == nil {
			continue
		}
	})
	w.raise("disk full", finding.Warning)
	require.Equal(t, 1, w.notify().Waiting)

	// This one takes the message, and then hangs.
	heard := make(chan string, 20)
	w.env = mailWorld(t, nil, func(c *textproto.Conn) {
		receive(heard)(c)
		_, _ = c.ReadDotBytes()
	}).env
	w.now, w.entry.Timeout.Duration = w.now.Add(maxBackoff), 2*time.Second
	require.Equal(t, 1, w.notify().Sent)
	assert.Contains(t, strings.Join(drain(heard), "\n"), "disk full")
	w.now = w.now.Add(maxBackoff)
	result := w.notify()
	assert.Zero(t, result.Sent+result.Waiting)
}

func TestAPopUpThatHangsHoldsUpNoCycleAndStartsNoOther(t *testing.T) {
	w, release, started := newWorld(t, config.Desktop), make(chan struct{}), make(chan struct{}, 10)
	w.entry = config.Notify{Type: config.Desktop, Timeout: config.Duration{Duration: 50 * time.Millisecond}}
	w.system.popUp = func(string, string) error {
		started <- struct{}{}
		<-release
		return nil
	}
	w.raise("disk full", finding.Warning)
	for range 3 {
		assert.Contains(t, w.notify().Error.String(), "within 50ms")
		w.now = w.now.Add(maxBackoff)
	}
	assert.Len(t, started, 1)
	close(release)
	w.entry.Timeout.Duration = time.Minute
	assert.Equal(t, 1, w.notify().Sent)
}

func TestAHeartbeatEndsWhateverItsServerDoes(t *testing.T) {
	for want, ill := range map[string]http.HandlerFunc{
		"no whole answer":          peertest.Hang,
		"HTTP 500|no whole answer": peertest.Drip(500, "", "no "),
		"HTTP 503":                 peertest.Flood(503, "", "no "),
		"headers exceeded":         peertest.EndlessHeaders,
	} {
		t.Run(want, func(t *testing.T) {
			if strings.Contains(want, "no whole answer") && !testenv.Long() {
				t.Skip("it waits for the heartbeat's 10 seconds; set SNAGWATCH_LONG=1")
			}
			assert.Regexp(t, want, ping(t.Context(), config.Heartbeat{URL: peertest.Serve(t, ill, ill).URL}, nil))
		})
	}
}
