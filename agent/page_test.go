package agent_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (f *fixture) pageAddress() (address string) {
	require.Eventually(f.t, func() bool {
		address = strings.TrimPrefix(regexp.MustCompile(`url=http://\S+`).FindString(f.log()), "url=http://")
		return address != ""
	}, 30*time.Second, 5*time.Millisecond)
	return address
}

func fetchRoute(address, path, token string) string {
	r, _ := http.NewRequest(http.MethodGet, "http://"+address+path, nil)
	r.Header.Set("Authorization", "Bearer "+token)
	r.Close = true
	got, err := new(http.Transport).RoundTrip(r)
	if err != nil {
		return err.Error()
	}
	defer got.Body.Close()
	body, _ := io.ReadAll(got.Body)
	return string(body)
}

func TestAnAddressInUseFailsStartAndLeavesNothing(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	f := newFixture(t)
	f.Listen = taken.Addr().String()
	a := f.open()
	require.ErrorContains(t, a.Start(t.Context()), "--listen")
	assert.NoDirExists(t, f.StateDir)
	require.NoError(t, taken.Close())
	assert.NoError(t, a.Start(t.Context()))
}

func TestStartServesThePageUntilStop(t *testing.T) {
	f := newFixture(t)
	f.Listen = "0"
	f.fail("app.log", "the till is jammed", 1)
	a := f.open()
	require.NoError(t, a.Start(t.Context()))
	address, token := f.pageAddress(), strings.TrimSpace(f.saved()["token"])
	require.Eventually(t, func() bool { return strings.Contains(fetchRoute(address, "/healthz", ""), "running") }, 30*time.Second, 20*time.Millisecond)
	assert.Regexp(t, `"next_cycle":"2.*"last_error":null,"open_findings":1`, fetchRoute(address, "/v1/status", token))

	idle, err := net.Dial("tcp", address)
	require.NoError(t, err)
	defer idle.Close()
	began := time.Now()
	a.Stop()
	assert.Less(t, time.Since(began), 5*time.Second)
	assert.Contains(t, fetchRoute(address, "/healthz", ""), "refused")

	f.fail("app.log", "an agent printed "+token, 1)
	require.Len(t, f.scan().Findings, 2)
	assert.NotContains(t, f.log(), token)
	for name, content := range f.saved() {
		assert.Equal(t, name == "token", strings.Contains(content, token), name)
	}
}

func TestServeShowsWhyAnotherProcessFailedACycle(t *testing.T) {
	f := newFixture(t)
	f.append("state/reports", "a file where the folder belongs")
	require.NoError(t, f.open().Start(t.Context()))

	getenv, token := f.Getenv, strings.Repeat("given", 4)
	f.Listen, f.Getenv = "0", func(name string) string { return map[string]string{"SNAGWATCH_TOKEN": token}[name] + getenv(name) }
	ctx, cancel := context.WithCancel(t.Context())
	a, done := f.open(), make(chan error, 1)
	go func() { done <- a.Serve(ctx) }()
	address := f.pageAddress()
	assert.Eventually(t, func() bool {
		return strings.Contains(fetchRoute(address, "/v1/status", token), `"message":"save report`)
	}, 30*time.Second, 20*time.Millisecond)
	cancel()
	require.NoError(t, <-done)
	_, err := os.Stat(filepath.Join(f.StateDir, "token"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}
