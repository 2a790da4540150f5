package branch

import (
	"context"
	"crypto/rand"
	"net"
	"net/url"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/net/proxy"
)

// go-git's SSH handshake takes no context, and the only way to hand it a connection is a proxy's URL. So each call
// registers a dialer, and names it in a URL of this scheme.
const dialerScheme = "snagwatch-dialer"

// dialers holds the closingDialer of each call that is under way, by the host of its URL.
var dialers sync.Map

func init() { //nolint:gochecknoinits // the table has no lock, so it may change only before any goroutine starts
	proxy.RegisterDialerType(dialerScheme, func(address *url.URL, _ proxy.Dialer) (proxy.Dialer, error) {
		found, _ := dialers.Load(address.Host)
		if dialer, ok := found.(closingDialer); ok {
			return dialer, nil
		}
		return nil, net.ErrClosed
	})
}

// OverSSH reports whether a repository is reached over SSH, and so needs an SSH agent.
func OverSSH(repository string) bool {
	address, err := transport.NewEndpoint(repository)
	return err == nil && address.Protocol == "ssh"
}

// closingWith returns the options under which go-git's SSH connections are closed when ctx ends, as it must.
func closingWith(ctx context.Context) transport.ProxyOptions {
	name := rand.Text()
	dialers.Store(name, closingDialer(func(network, address string) (net.Conn, error) {
		conn, err := proxy.Dial(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}))
	context.AfterFunc(ctx, func() { dialers.Delete(name) })
	return transport.ProxyOptions{URL: dialerScheme + "://" + name}
}

type closingDialer func(network, address string) (net.Conn, error)

func (d closingDialer) Dial(network, address string) (net.Conn, error) { return d(network, address) }

func (d closingDialer) DialContext(_ context.Context, network, address string) (net.Conn, error) {
	return d(network, address)
}
