package branch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/httpclient"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

// minPause is the shortest pause after a 429, whatever the server's Retry-After says.
const minPause = time.Minute

// depths are how many generations of commits a fetch asks for: at first the first, which gives a prompt its recent
// commits, and then the next whenever a comparison needs more. The last is git's number for all of them.
var depths = []int{50, 200, 800, 3200, math.MaxInt32}

// checkAddress never quotes the address, which may hold a password.
func checkAddress(repository string) error {
	address, err := transport.NewEndpoint(repository)
	switch {
	case err != nil || repository == "":
		return errors.New("fix.repository (or repository.url) is neither a git URL nor a folder: give what you would give to git clone")
	case address.Password != "" || address.User != "" && address.Protocol != "ssh":
		return errors.New("fix.repository (or repository.url) holds credentials: take them out, and put the token in the variable that fix.forge.token_env names")
	}
	return nil
}

// server is a repository behind a URL. Neither the URL nor the token is written to the clone.
type server struct {
	remote *git.Remote
	auth   transport.AuthMethod
	token  string
	limits limits
	ssh    bool
	clone  packStore
	// wanted names the refs of the last fetch, and deeper holds the depths that have not been asked of them.
	wanted []config.RefSpec
	deeper []int
}

func newServer(url, token string, clone packStore) *server {
	remote := git.NewRemote(clone, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{guardedURL(url)}})
	s := &server{remote: remote, token: token, limits: usualLimits, ssh: OverSSH(url), clone: clone}
	if token != "" {
		s.auth = &githttp.BasicAuth{Username: "x-access-token", Password: token}
	}
	return s
}

// call runs one exchange within the limits. No connection outlasts it, or ctx.
func (s *server) call(ctx context.Context, exchange func(context.Context, transport.ProxyOptions) error) error {
	return s.limits.within(ctx, func(ctx context.Context) error {
		if s.ssh {
			return exchange(ctx, closingWith(ctx))
		}
		return exchange(ctx, transport.ProxyOptions{})
	})
}

func (s *server) list(ctx context.Context) (map[plumbing.ReferenceName]*plumbing.Reference, error) {
	var listed []*plumbing.Reference
	err := s.call(ctx, func(ctx context.Context, via transport.ProxyOptions) (err error) {
		listed, err = s.remote.ListContext(ctx, &git.ListOptions{Auth: s.auth, ProxyOptions: via})
		return err
	})
	if err != nil && !errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return nil, s.explain("reach the repository", err)
	}
	refs := make(map[plumbing.ReferenceName]*plumbing.Reference, len(listed))
	for _, ref := range listed {
		refs[ref.Name()] = ref
	}
	return refs, nil
}

func (s *server) fetch(ctx context.Context, refs []*plumbing.Reference) error {
	s.wanted, s.deeper = nil, depths[1:]
	for _, ref := range refs {
		s.wanted = append(s.wanted, config.RefSpec(fmt.Sprintf("+%s:%s", ref.Name(), tracking(ref.Name()))))
	}
	if slices.ContainsFunc(refs, func(ref *plumbing.Reference) bool { return s.clone.HasEncodedObject(ref.Hash()) != nil }) {
		return s.download(ctx, depths[0])
	}
	for _, ref := range refs {
		if err := s.clone.SetReference(plumbing.NewHashReference(tracking(ref.Name()), ref.Hash())); err != nil {
			return fmt.Errorf("write to the clone: %w", err)
		}
	}
	return nil
}

func (s *server) deepen(ctx context.Context) (bool, error) {
	if len(s.deeper) == 0 {
		return false, nil
	}
	depth := s.deeper[0]
	s.deeper = s.deeper[1:]
	return true, s.download(ctx, depth)
}

func (s *server) download(ctx context.Context, depth int) error {
	err := s.call(ctx, func(ctx context.Context, via transport.ProxyOptions) error {
		return s.remote.FetchContext(ctx, &git.FetchOptions{RefSpecs: s.wanted, Depth: depth, Auth: s.auth, Tags: git.NoTags, ProxyOptions: via})
	})
	if err := s.clone.trimShallow(); err != nil {
		return fmt.Errorf("write to the clone: %w", err)
	}
	switch {
	case err == nil || errors.Is(err, git.NoErrAlreadyUpToDate):
		return nil
	case errors.Is(err, git.NoMatchingRefSpecError{}):
		return ErrMoved
	}
	return s.explain("fetch", err)
}

// swap's lease is RequireRemoteRefs, which is checked against the very listing whose hash the server then demands.
func (s *server) swap(ctx context.Context, name plumbing.ReferenceName, from, to plumbing.Hash) error {
	spec := name.String() + ":" + name.String()
	var said remarks
	options := &git.PushOptions{Auth: s.auth, Progress: &said}
	if !from.IsZero() {
		spec = "+" + spec
		options.RequireRemoteRefs = []config.RefSpec{config.RefSpec(from.String() + ":" + name.String())}
	}
	if to.IsZero() {
		spec = ":" + name.String()
	}
	options.RefSpecs = []config.RefSpec{config.RefSpec(spec)}
	err := s.call(ctx, func(ctx context.Context, via transport.ProxyOptions) error {
		options.ProxyOptions = via
		return s.remote.PushContext(ctx, options)
	})
	if err == nil || errors.Is(err, git.NoErrAlreadyUpToDate) {
		return nil
	}
	err = s.explain("push "+name.Short(), err)
	if words := strings.Join(strings.Fields(s.withoutToken(string(said))), " "); words != "" {
		err = fmt.Errorf("%w; the server says: %s", err, words)
	}
	if _, throttled := errors.AsType[*Throttled](err); throttled || errors.Is(err, ErrRefused) {
		return err
	}
	// A lost race has no error of its own, and looks different on each server.
	if refs, listErr := s.list(ctx); listErr == nil && hashOf(refs[name]) != from {
		return ErrMoved
	}
	return err
}

// maxRemarkBytes is how much is kept of what a server says beside its answer to a push.
const maxRemarkBytes = 700

// remarks collects the side band, where a server names the rule that refused a push. It keeps whole lines, so that no
// secret is cut in two, and drops those that count progress.
type remarks []byte

func (r *remarks) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if !bytes.Contains(line, []byte("% (")) && len(*r)+len(line) <= maxRemarkBytes {
			*r = append(*r, line...)
		}
	}
	return len(p), nil
}

func hashOf(ref *plumbing.Reference) plumbing.Hash {
	if ref == nil {
		return plumbing.ZeroHash
	}
	return ref.Hash()
}

// explain does not wrap err, whose text may hold what the server echoed.
func (s *server) explain(what string, err error) error {
	if errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed) {
		if s.token == "" {
			return fmt.Errorf("%s: %w, and no token was sent: one goes only to the host of fix.forge, over https", what, ErrRefused)
		}
		return fmt.Errorf("%s: %w: check that the token is current, and may read and write the repository's contents", what, ErrRefused)
	}
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		if reply, ok := errors.AsType[*githttp.Err](unexpected.Err); ok && reply.StatusCode() == http.StatusTooManyRequests {
			return &Throttled{For: max(httpclient.RetryAfter(reply.Response.Header), minPause)}
		}
	}
	text := err.Error()
	if strings.Contains(text, "hook declined") { // also how Gitea answers a token that may only read
		return fmt.Errorf("%s: %w in a hook: check that the token may write, and that no rule protects the branch", what, ErrRefused)
	}
	if s.ssh && strings.Contains(text, "SSH agent") {
		text += "; snagwatch takes SSH keys only from an agent, so set SSH_AUTH_SOCK where it runs, or use an https URL"
	}
	return fmt.Errorf("%s: %s", what, s.withoutToken(text))
}

func (s *server) withoutToken(text string) string {
	if s.token == "" {
		return text
	}
	return strings.ReplaceAll(text, s.token, "[token]")
}
