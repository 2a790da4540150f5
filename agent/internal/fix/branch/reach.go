package branch

import (
	"context"
	"errors"

	"github.com/go-git/go-billy/v5/memfs"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/client"
)

// Reach returns the base branch's name and commit. It asks a server for the listing that a push starts with, which one
// may refuse to a token that cannot write. It fetches nothing, pushes nothing and makes no clone.
func Reach(ctx context.Context, o Options) (name, commit string, err error) {
	r, err := attach(o, memfs.New())
	if err != nil {
		return "", "", err
	}
	refs, err := r.remote.list(ctx)
	if err != nil {
		return "", "", err
	}
	base, err := r.baseAmong(refs)
	if err != nil {
		return "", "", err
	}
	if s, ok := r.remote.(*server); ok {
		if err := s.greetForPush(ctx, o.Repository); err != nil {
			return "", "", s.explain("ask for leave to push", err)
		}
	}
	return base.Name().Short(), base.Hash().String(), nil
}

func (s *server) greetForPush(ctx context.Context, url string) error {
	endpoint, err := transport.NewEndpoint(guardedURL(url))
	if err != nil {
		return err
	}
	protocol, err := client.NewClient(endpoint)
	if err != nil {
		return err
	}
	return s.call(ctx, func(ctx context.Context, via transport.ProxyOptions) error {
		endpoint.Proxy = via
		session, err := protocol.NewReceivePackSession(endpoint, s.auth)
		if err != nil {
			return err
		}
		_, err = session.AdvertisedReferencesContext(ctx)
		return errors.Join(err, session.Close())
	})
}
