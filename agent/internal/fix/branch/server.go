package branch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// The pause after a 429 is the server's Retry-After, within these bounds.
const (
	minPause = time.Minute
	maxPause = 24 * time.Hour
)

// checkAddress never quotes the address, which may hold a password.
func checkAddress(repository string) error {
	address, err := transport.NewEndpoint(repository)
	switch {
	case err != nil || repository == "":
		return errors.New("fix.repository is neither a git URL nor a folder: give what you would give to git clone")
	case address.Password != "" || address.User != "" && address.Protocol != "ssh":
		return errors.New("fix.repository holds credentials: take them out, and put the token in the variable that fix.forge.token_env names")
	}
	return nil
}

// server is a repository behind a URL. Neither the URL nor the token is written to the clone.
type server struct {
	remote *git.Remote
	auth   transport.AuthMethod
	token  string
	limits limits
}

func newServer(url, token string, clone storage.Storer) *server {
	if onDisk, ok := clone.(*filesystem.Storage); ok {
		clone = packStore{onDisk}
	}
	s := &server{remote: git.NewRemote(clone, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{guardedURL(url)}}), token: token, limits: usualLimits}
	if token != "" {
		s.auth = &githttp.BasicAuth{Username: "x-access-token", Password: token}
	}
	return s
}

func (s *server) list(ctx context.Context) (map[plumbing.ReferenceName]*plumbing.Reference, error) {
	var listed []*plumbing.Reference
	err := s.limits.within(ctx, func(ctx context.Context) (err error) {
		listed, err = s.remote.ListContext(ctx, &git.ListOptions{Auth: s.auth})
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
	var specs []config.RefSpec
	for _, ref := range refs {
		specs = append(specs, config.RefSpec(fmt.Sprintf("+%s:%s", ref.Name(), tracking(ref.Name()))))
	}
	err := s.limits.within(ctx, func(ctx context.Context) error {
		return s.remote.FetchContext(ctx, &git.FetchOptions{RefSpecs: specs, Auth: s.auth, Tags: git.NoTags})
	})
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
	options := &git.PushOptions{Auth: s.auth}
	if !from.IsZero() {
		spec = "+" + spec
		options.RequireRemoteRefs = []config.RefSpec{config.RefSpec(from.String() + ":" + name.String())}
	}
	if to.IsZero() {
		spec = ":" + name.String()
	}
	options.RefSpecs = []config.RefSpec{config.RefSpec(spec)}
	err := s.limits.within(ctx, func(ctx context.Context) error { return s.remote.PushContext(ctx, options) })
	if err == nil || errors.Is(err, git.NoErrAlreadyUpToDate) {
		return nil
	}
	err = s.explain("push "+name.Short(), err)
	if _, throttled := errors.AsType[*Throttled](err); throttled || errors.Is(err, ErrRefused) {
		return err
	}
	// A lost race has no error of its own, and looks different on each server.
	if refs, listErr := s.list(ctx); listErr == nil && hashOf(refs[name]) != from {
		return ErrMoved
	}
	return err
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
			seconds, _ := strconv.ParseInt(reply.Response.Header.Get("Retry-After"), 10, 32)
			return &Throttled{For: min(max(time.Duration(seconds)*time.Second, minPause), maxPause)}
		}
	}
	text := err.Error()
	if strings.Contains(text, "hook declined") { // also how Gitea answers a token that may only read
		return fmt.Errorf("%s: %w in a hook: check that the token may write, and that no rule protects the branch", what, ErrRefused)
	}
	if s.token != "" {
		text = strings.ReplaceAll(text, s.token, "[token]")
	}
	return fmt.Errorf("%s: %s", what, text)
}
