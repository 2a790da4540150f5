package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/web"
)

const (
	// strongToken is the length below which a token gets a warning.
	strongToken = 16
	// serveSyncEvery is how often a server that runs no cycles syncs the fixes by itself.
	serveSyncEvery = 10 * time.Minute
)

// Serve serves the page and the routes on Options.Listen until ctx ends. It runs no cycle, and shows what other
// processes record in the state folder. To have both, call [Agent.Start] instead. It syncs the fixes when it starts and
// every 10 minutes, so that a failed push is tried again and a merge is seen.
func (a *Agent) Serve(ctx context.Context) error {
	if a.options.Listen == "" {
		return fmt.Errorf("%w: there is no address to serve on; set Options.Listen", config.ErrInvalid)
	}
	a.mu.Lock()
	p, err := a.openPage(ctx)
	a.mu.Unlock()
	if err != nil {
		return err
	}
	p.syncEvery = serveSyncEvery
	return p.serve(ctx)
}

// page is a bound address and its token.
type page struct {
	agent    *Agent
	listener *web.Listener
	token    string
	// syncEvery is 0 where cycles do the syncing.
	syncEvery time.Duration
}

// openPage binds the address before it writes anything, so that a failure leaves nothing. It returns nil if there is no
// address. The caller holds a.mu.
func (a *Agent) openPage(ctx context.Context) (*page, error) {
	switch o := a.options; {
	case a.closed.Load():
		return nil, errClosed
	case o.Listen == "":
		return nil, nil
	case o.DryRun || o.readsStdin():
		return nil, fmt.Errorf("%w: a run that saves nothing has no page to serve; leave out the address", config.ErrInvalid)
	}
	listener, err := web.Listen(ctx, a.options.Listen)
	if err != nil {
		return nil, err
	}
	p := &page{agent: a, listener: listener, token: a.options.givenToken()}
	if p.token != "" {
		return p, nil
	}
	s := *a.setup.Load()
	if p.token, err = web.EnsureToken(a.options.StateDir); err == nil {
		s.redactor, err = s.Redactor(a.options.withToken, a.options.Home)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	a.setup.Store(&s)
	return p, nil
}

// abandon frees the address of a page, if any, that will not be served.
func (p *page) abandon() error {
	if p == nil {
		return nil
	}
	return p.listener.Close()
}

func (o Options) givenToken() string { return strings.TrimSpace(o.Getenv(config.PageTokenVariable)) }

// withToken is Getenv with the generated token in the variable's place, so that it is masked if a source shows it.
func (o Options) withToken(name string) string {
	if name != config.PageTokenVariable || o.givenToken() != "" {
		return o.Getenv(name)
	}
	usual, _ := config.StateDir(o.Getenv)
	if dir := cmp.Or(o.StateDir, usual); dir != "" {
		return web.SavedToken(dir)
	}
	return ""
}

func (p *page) serve(ctx context.Context) error {
	a, o := p.agent, p.agent.options
	p.announce()
	ctx, cancel := context.WithCancel(ctx)
	var syncing sync.WaitGroup
	defer syncing.Wait()
	defer cancel()
	syncs := a.newSyncer()
	syncing.Go(func() { syncs.run(ctx, p.syncEvery) })
	if p.syncEvery > 0 {
		syncs.request()
	}
	return p.listener.Serve(ctx, web.Options{
		Open:  o.OpenPage,
		Token: p.token, Hosts: o.AllowHosts, StateDir: o.StateDir, Reports: reports.Folder(filepath.Join(o.StateDir, reportsFolder)),
		Render: o.rendering(a.setup.Load()), Now: o.Now, Getenv: o.Getenv, Log: o.Log,
		Setup: func() web.Setup {
			s := a.setup.Load()
			setup := web.Setup{Config: s.Config, Redactor: s.redactor}
			if o.runsFixes(s) {
				setup.Sync = syncs.request
				setup.Lane.Busy, setup.Lane.Failure = syncs.status()
			}
			return setup
		},
	})
}

// announce says where the token is, and never what it is.
func (p *page) announce() {
	o, kept := p.agent.options, config.PageTokenVariable
	if o.givenToken() == "" {
		kept = p.agent.redacted(web.TokenFile(o.StateDir))
	}
	o.Log.Info("serving the page", "url", p.listener.URL(), "sign_in_with", kept)
	if !p.listener.Loopback() {
		o.Log.Warn("other machines can reach the page, and it is plain HTTP: the token and all that is shown cross the network unencrypted. " +
			"Listen on 127.0.0.1, and use an SSH tunnel or a proxy with TLS")
	}
	if len(p.token) < strongToken {
		o.Log.Warn(fmt.Sprintf("%s has under %d characters, so it can be guessed; unset it to have one generated", config.PageTokenVariable, strongToken))
	}
}
