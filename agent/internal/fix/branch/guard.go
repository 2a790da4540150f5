package branch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/httpclient"

	"github.com/dustin/go-humanize"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/client"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

const (
	// maxComplaintBytes is how much of an error's body is read, and maxReportBytes bounds the answer to a push.
	maxComplaintBytes = 400
	maxReportBytes    = 1 << 20
	// minProgressBytes must arrive within each stretch of limits.patience.
	minProgressBytes = 16 << 10

	// guardedScheme starts the names under which go-git knows the guarded client. Its table of protocols is global, and
	// "https" itself belongs to the program that embeds snagwatch.
	guardedScheme = "snagwatch+"
)

// limits bound an exchange with a git server over HTTP. Left alone, go-git waits and reads without end.
type limits struct {
	patience time.Duration
	// listing is held in memory, at about 60 bytes a ref. A pack goes to disk.
	listing, pack int64
}

var usualLimits = limits{patience: 2 * time.Minute, listing: 32 << 20, pack: 4 << 30}

func init() { //nolint:gochecknoinits // the table has no lock, so it may change only before any goroutine starts
	// Only the transport is taken, because go-git has its own rules for redirects.
	guardedGit := guardedProtocol{githttp.NewClient(&http.Client{Transport: guardedTransport{httpclient.New(0).Transport}})}
	client.InstallProtocol(guardedScheme+"http", guardedGit)
	client.InstallProtocol(guardedScheme+"https", guardedGit)
}

// guardedURL returns the address by which go-git takes the guarded client, if that is for HTTP.
func guardedURL(url string) string {
	if scheme, _, _ := strings.Cut(strings.ToLower(url), "://"); scheme == "http" || scheme == "https" {
		return guardedScheme + url
	}
	return url
}

type guardedProtocol struct{ inner transport.Transport }

func (p guardedProtocol) NewUploadPackSession(to *transport.Endpoint, auth transport.AuthMethod) (transport.UploadPackSession, error) {
	return p.inner.NewUploadPackSession(unguarded(*to), auth)
}

func (p guardedProtocol) NewReceivePackSession(to *transport.Endpoint, auth transport.AuthMethod) (transport.ReceivePackSession, error) {
	return p.inner.NewReceivePackSession(unguarded(*to), auth)
}

func unguarded(to transport.Endpoint) *transport.Endpoint {
	to.Protocol = strings.TrimPrefix(to.Protocol, guardedScheme)
	return &to
}

// guard is one operation's limits, and the means to end it.
type guard struct {
	limits
	stop context.CancelCauseFunc
}

type guardKey struct{}

// within runs a call of go-git. If a limit ends it, the error says which: go-git's own would only tell of a cut stream.
func (l limits) within(ctx context.Context, call func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := call(context.WithValue(ctx, guardKey{}, guard{l, stop}))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

type guardedTransport struct{ inner http.RoundTripper }

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	g, _ := request.Context().Value(guardKey{}).(guard) // every call goes through within
	stall := time.AfterFunc(g.patience, func() {
		g.stop(fmt.Errorf("the git server sent less than %d KiB in %s; check the network and fix.repository (or repository.url)", minProgressBytes>>10, g.patience))
	})
	response, err := t.inner.RoundTrip(request)
	if err != nil {
		stall.Stop()
		return nil, err
	}
	body := &guardedBody{guard: g, Closer: response.Body, from: response.Body, stall: stall, limit: maxReportBytes, what: "answer to the push"}
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		body.from = io.LimitReader(response.Body, maxComplaintBytes)
	case request.Method == http.MethodGet:
		body.limit, body.what = g.listing, "list of refs"
	case strings.HasSuffix(request.URL.Path, transport.UploadPackServiceName):
		body.limit, body.what = g.pack, "pack"
	}
	response.Body = body
	return response, nil
}

type guardedBody struct {
	guard
	io.Closer
	from        io.Reader
	stall       *time.Timer
	read, limit int64
	what        string
}

func (b *guardedBody) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	before := b.read
	b.read += int64(n)
	switch {
	case b.read > b.limit:
		err = fmt.Errorf("the git server's %s is over %s; check fix.repository (or repository.url), or name a local clone there", b.what, humanize.IBytes(uint64(b.limit)))
		b.stop(err)
		return 0, err
	case err != nil:
		b.stall.Stop()
	case b.read/minProgressBytes > before/minProgressBytes:
		b.stall.Reset(b.patience)
	}
	return n, err
}

func (b *guardedBody) Close() error {
	b.stall.Stop()
	return b.Closer.Close()
}
