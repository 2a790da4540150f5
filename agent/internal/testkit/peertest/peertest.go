// Package peertest holds HTTP handlers that misbehave, for testing the clients of models, forges and notifiers. Each
// goes on until the client hangs up.
package peertest

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	dripPause  = 5 * time.Millisecond
	floodBytes = 32 << 10
)

// Hang takes the request and never answers.
func Hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // a hang-up is noticed only after that
	<-r.Context().Done()
}

// Drip answers with start, and then with one byte of piece after another.
func Drip(status int, start, piece string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, start)
		for i := 0; http.NewResponseController(w).Flush() == nil && r.Context().Err() == nil; i++ {
			_, _ = w.Write([]byte{piece[i%len(piece)]})
			time.Sleep(dripPause)
		}
	}
}

// Flood answers with start, and then with piece again and again.
func Flood(status int, start, piece string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		flood(w, start, piece)
	}
}

// Zipped is [Flood] in gzip.
func Zipped(status int, start, piece string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(status)
		packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
		flood(packer, start, piece)
	}
}

// EndlessHeaders never gets to the body.
func EndlessHeaders(w http.ResponseWriter, r *http.Request) {
	raw(w, r, "HTTP/1.1 200 OK\r\n", "X-More: and more\r\n")
}

// EndlessHints sends interim responses, and never the final one.
func EndlessHints(w http.ResponseWriter, r *http.Request) {
	raw(w, r, "", "HTTP/1.1 103 Early Hints\r\n\r\n")
}

func raw(w http.ResponseWriter, r *http.Request, start, piece string) {
	_, _ = io.Copy(io.Discard, r.Body)
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		defer conn.Close()
		flood(conn, start, piece)
	}
}

func flood(w io.Writer, start, piece string) {
	block := []byte(strings.Repeat(piece, floodBytes/len(piece)+1))
	for _, err := io.WriteString(w, start); err == nil; {
		_, err = w.Write(block)
	}
}

// Peer is a server on loopback that is ill until it is healed.
type Peer struct {
	URL    string
	healed atomic.Bool
}

// Serve starts a peer, which ends with the test.
func Serve(t testing.TB, ill, well http.Handler) *Peer {
	p := &Peer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.healed.Load() {
			well.ServeHTTP(w, r)
		} else {
			ill.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// Heal has later requests answered well.
func (p *Peer) Heal() { p.healed.Store(true) }

// Allocated returns how many bytes the whole process allocates during do, which bounds what do holds at any moment.
func Allocated(do func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}
