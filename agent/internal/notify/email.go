package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strconv"

	"github.com/wneessen/go-mail"
)

// maxSMTPBytes bounds all that a mail server may say in one delivery, with its certificates.
const maxSMTPBytes = 256 << 10

// email sends plain text. The message's id is its Message-ID, by which a mailbox can know a repeat.
func (r route) email(ctx context.Context, m message) error {
	email := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(email.From(r.From), email.To(r.To...)); err != nil {
		return err
	}
	email.Subject(m.subject())
	email.SetMessageIDWithValue(m.ID + "@snagwatch.invalid")
	email.SetDateWithValue(m.At)
	email.SetGenHeader("Auto-Submitted", "auto-generated")
	email.SetBodyString(mail.TypeTextPlain, m.body(textBytes)+"\n")

	server, err := mail.NewClient(r.url.Hostname(), r.mailOptions(ctx)...)
	if err != nil {
		return err
	}
	// A server that has taken the message has it, even if it then fails to say goodbye.
	if err := server.DialAndSendWithContext(ctx, email); !email.IsDelivered() {
		return err
	}
	return nil
}

// mailOptions insist on TLS, but for a relay on this machine, which seldom has a certificate that would pass.
func (r route) mailOptions(ctx context.Context) []mail.Option {
	host, wrapped := r.url.Hostname(), r.url.Scheme == "smtps"
	secure := &tls.Config{ServerName: host, RootCAs: r.roots, MinVersion: tls.VersionTLS12}
	usualPort, policy := "587", mail.TLSMandatory
	if wrapped {
		usualPort = "465"
	}
	if wrapped || host == "localhost" || net.ParseIP(host).IsLoopback() {
		policy = mail.NoTLS
	}
	port, _ := strconv.Atoi(cmp.Or(r.url.Port(), usualPort)) // WithPort refuses a bad one
	// The library renews its deadline at each step, so the connection is ended from outside.
	dial := func(dialing context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialing, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		limited := &limitedConn{conn, io.LimitedReader{R: conn, N: maxSMTPBytes}}
		if wrapped {
			return tls.Client(limited, secure), nil
		}
		return limited, nil
	}
	options := []mail.Option{
		mail.WithTLSPolicy(policy), mail.WithTLSConfig(secure), mail.WithPort(port), mail.WithDialContextFunc(dial),
		mail.WithTimeout(r.Deadline() + claimSlack),
	}
	if r.Username != "" {
		options = append(options, mail.WithUsername(r.Username), mail.WithPassword(r.secret),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	return options
}

type limitedConn struct {
	net.Conn
	rest io.LimitedReader
}

func (c *limitedConn) Read(p []byte) (int, error) {
	if c.rest.N <= 0 {
		return 0, errors.New("the server talks without end; check that it is a mail server")
	}
	return c.rest.Read(p)
}
