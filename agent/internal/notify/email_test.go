package notify

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomail "github.com/wneessen/go-mail"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// mailWorld has a server that talks to one client. With a certificate, it is smtps.
func mailWorld(t *testing.T, certificates []tls.Certificate, talk func(*textproto.Conn)) *world {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	scheme := "smtp://"
	if certificates != nil {
		scheme = "smtps://"
	}
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		if certificates != nil {
			conn = tls.Server(conn, &tls.Config{Certificates: certificates})
		}
		talk(textproto.NewConn(conn))
	}()
	w := newWorld(t, config.Email)
	w.env["URL"] = scheme + listener.Addr().String()
	w.entry.Username, w.entry.From, w.entry.To = "bot", "Snagwatch <bot@example.com>", []string{"a@example.com", "b@example.com"}
	return w
}

// receive sends each command and the message to heard, and hangs up once it has the message.
func receive(heard chan<- string) func(*textproto.Conn) {
	return func(c *textproto.Conn) {
		defer close(heard)
		answers := map[string]string{"EHLO": "250-here\r\n250 AUTH PLAIN", "AUTH": "235 ok", "DATA": "354 go on"}
		for answer := "220 here"; c.PrintfLine("%s", answer) == nil; {
			if strings.HasPrefix(answer, "354") {
				message, _ := c.ReadDotBytes()
				heard <- string(message)
				_ = c.PrintfLine("250 taken")
				return
			}
			line, err := c.ReadLine()
			if err != nil {
				return
			}
			heard <- line
			if answer = answers[line[:4]]; answer == "" {
				answer = "250 ok"
			}
		}
	}
}

func drain(heard <-chan string) (lines []string) {
	for line := range heard {
		lines = append(lines, line)
	}
	return lines
}

func TestEmail(t *testing.T) {
	heard := make(chan string, 20)
	w := mailWorld(t, nil, receive(heard))
	w.raiseHostile()
	result := w.notify()
	require.Equal(t, 1, result.Sent, result.Error.String())
	lines := drain(heard)
	assert.Subset(t, lines, []string{
		"AUTH PLAIN " + base64.StdEncoding.EncodeToString([]byte("\x00bot\x00"+w.env["KEY"])),
		"MAIL FROM:<bot@example.com>", "RCPT TO:<a@example.com>", "RCPT TO:<b@example.com>",
	})
	message, err := mail.ReadMessage(strings.NewReader(lines[len(lines)-1]))
	require.NoError(t, err)
	assert.Empty(t, message.Header.Get("Bcc"))
	assert.Regexp(t, "^text/plain", message.Header.Get("Content-Type"))
	assert.Regexp(t, `^<msg_\w+@`, message.Header.Get("Message-Id"))
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	require.NoError(t, err)
	assertInert(t, subject, maxSubject)
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	require.NoError(t, err)
	assertInert(t, string(body), textBytes+1)
}

func TestEmailChecksTheCertificate(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	for _, trusted := range []bool{true, false} {
		heard := make(chan string, 20)
		w := mailWorld(t, lender.TLS.Certificates, receive(heard))
		w.system.roots = x509.NewCertPool()
		if trusted {
			w.system.roots.AddCert(lender.Certificate())
		}
		w.raise("disk full", finding.Warning)
		result := w.notify()
		assert.Equal(t, trusted, result.Sent == 1, result.Error.String())
		assert.Equal(t, trusted, len(drain(heard)) > 0)
	}
}

// Nothing is dialled here.
func TestEmailToAnotherMachineNeedsTLS(t *testing.T) {
	r, err := newRoute(config.Notify{Type: config.Email, URL: "smtp://mail.invalid"}, nil, system{})
	require.NoError(t, err)
	server, err := gomail.NewClient(r.url.Hostname(), r.mailOptions(t.Context())...)
	require.NoError(t, err)
	assert.Equal(t, "mail.invalid:587 TLSMandatory", server.ServerAddr()+" "+server.TLSPolicy())
}

func TestABadMailServerCostsABoundedTime(t *testing.T) {
	greet := func(line string, pause time.Duration) func(*textproto.Conn) {
		return func(c *textproto.Conn) {
			for c.PrintfLine("220-%s", line) == nil {
				time.Sleep(pause)
			}
		}
	}
	for name, c := range map[string]struct {
		talk func(*textproto.Conn)
		want string
	}{
		"hangs":      {func(c *textproto.Conn) { _, _ = c.ReadLine() }, "no whole answer"},
		"drips":      {greet("x", 10*time.Millisecond), "no whole answer"},
		"never ends": {greet(strings.Repeat("x", 4000), 0), "without end"},
		"refuses":    {func(c *textproto.Conn) { _ = c.PrintfLine("421 busy") }, "421.*busy"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := mailWorld(t, nil, c.talk)
			w.entry.Timeout.Duration = 700 * time.Millisecond
			w.raise("disk full", finding.Warning)
			start := time.Now()
			result := w.notify()
			assert.Less(t, time.Since(start), 5*time.Second)
			assert.Regexp(t, c.want, result.Error.String())
			assert.Equal(t, 1, result.Waiting)
		})
	}
}
