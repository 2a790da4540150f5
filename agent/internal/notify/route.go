package notify

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// system is what the operating system provides. Its zero value is the real one.
type system struct {
	// popUp shows a notification on the desktop.
	popUp func(title, body string) error
	// presence looks at a session's terminal.
	presence func(finding.Terminal) presence
	// roots are the authorities that vouch for a mail server.
	roots *x509.CertPool
}

// route is a notifier with its address and its secret looked up.
type route struct {
	config.Notify
	system
	url    *url.URL
	secret string
}

// refusal is a server's answer that it did not take a message.
type refusal struct {
	words      string
	retryAfter time.Duration
	// final says that the fault is in the message, so that a retry would only hold up the next one.
	final bool
}

func (r *refusal) Error() string { return r.words }

// newRoute quotes no variable's value in its errors.
func newRoute(entry config.Notify, getenv func(string) string, sys system) (r route, err error) {
	value := func(name string) string {
		v := strings.TrimSpace(getenv(name))
		if v == "" {
			err = fmt.Errorf("the environment variable %s is not set; set it where snagwatch runs", name)
		}
		return v
	}
	r = route{Notify: entry, system: sys}
	address := entry.URL
	if entry.SecretEnv != "" {
		r.secret = value(entry.SecretEnv)
	}
	if entry.URLEnv != "" {
		address = value(entry.URLEnv)
	}
	if err != nil || entry.Type == config.Desktop {
		return r, err
	}
	if problem := entry.URLProblem(address); problem != "" {
		return r, fmt.Errorf("the value of %s %s", entry.URLEnv, problem)
	}
	r.url, err = url.Parse(address)
	if err == nil && entry.Type == config.Webhook {
		_, err = r.signer()
	}
	return r, err
}

func (r route) send(ctx context.Context, m message) error {
	carriers := map[string]func(context.Context, message) error{
		config.Slack: r.slack, config.Discord: r.discord, config.Ntfy: r.ntfy,
		config.Webhook: r.webhook, config.Email: r.email, config.Desktop: r.desktop,
	}
	return r.timed(ctx, func(ctx context.Context) error { return carriers[r.Type](ctx, m) })
}

// timed gives a delivery one deadline for all of its steps.
func (r route) timed(ctx context.Context, deliver func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, r.Deadline())
	defer cancel()
	err := deliver(limited)
	if _, answered := errors.AsType[*refusal](err); err != nil && !answered && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("there was no whole answer within %s; check the address and the network", r.Deadline())
	}
	return err
}
