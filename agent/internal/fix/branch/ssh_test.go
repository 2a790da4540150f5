//go:build unix

package branch

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/stretchr/testify/require"
)

// silent accepts one connection and says nothing. The channel is closed when the other side hangs up.
func silent(t *testing.T, network, address string) (string, <-chan struct{}) {
	listener, err := net.Listen(network, address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	closed := make(chan struct{})
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
			close(closed)
		}
	}()
	return listener.Addr().String(), closed
}

func TestASilentSSHServerIsHungUpOnAtTheDeadline(t *testing.T) {
	dir, err := os.MkdirTemp("", "ssh") // a socket's path must be short
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	knownHosts := filepath.Join(dir, "known_hosts")
	require.NoError(t, os.WriteFile(knownHosts, nil, 0o600))
	t.Setenv("SSH_KNOWN_HOSTS", knownHosts)
	t.Setenv("ALL_PROXY", "")
	t.Setenv("all_proxy", "")
	usual := gitssh.DefaultSSHConfig
	gitssh.DefaultSSHConfig = nil // the user's own settings are not read
	defer func() { gitssh.DefaultSSHConfig = usual }()
	address, closed := silent(t, "tcp", "127.0.0.1:0")
	r := open(t, "ssh://git@"+address+"/shop.git", "")

	t.Setenv("SSH_AUTH_SOCK", "")
	_, err = r.Fetch(t.Context())
	require.ErrorContains(t, err, "only from an agent")

	agent, _ := silent(t, "unix", filepath.Join(dir, "agent"))
	t.Setenv("SSH_AUTH_SOCK", agent)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := r.Fetch(ctx)
		failed <- err
	}()
	select {
	case <-closed:
		require.ErrorContains(t, <-failed, context.DeadlineExceeded.Error())
	case <-time.After(20 * time.Second):
		t.Fatal("the connection outlasted the deadline")
	}
}
