package web

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const policy = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guarded is what every request passes first.
func (s *server) guarded(next http.Handler) http.Handler {
	crossSite := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin") // with no-referrer, a form's Origin would be null
		h.Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !s.knownHost(r.Host):
			writeError(w, http.StatusForbidden, "this server does not go by that host name; call it by its address, or start it with --allow-host NAME")
		case origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host, crossSite.Check(r) != nil:
			writeError(w, http.StatusForbidden, "requests from another origin are refused")
		default:
			ctx := r.Context()
			if r.Method == http.MethodPost { // the second of two clicks ends the first's connection, in the middle of its work
				ctx = context.WithoutCancel(ctx)
			}
			ctx, cancel := context.WithTimeout(ctx, workTimeout)
			defer cancel()
			r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
			next.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}

// knownHost keeps out a site that has pointed its own name at this machine. An address cannot be repointed, and the port
// is not compared, so that a tunnel works.
func (s *server) knownHost(hostPort string) bool {
	host := strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), ".")
	if slices.ContainsFunc(append([]string{"localhost", s.listener.name}, s.Hosts...), func(name string) bool { return strings.EqualFold(name, host) }) {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && (address.IsLoopback() || !s.listener.Loopback())
}

// same compares secrets in a time that tells nothing of either, not even a length.
func same(given, secret string) bool {
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(secret))
	return secret != "" && subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

func (s *server) hasBearer(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && same(token, s.Token)
}

func (s *server) bearer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.hasBearer(r) {
			w.Header().Set("WWW-Authenticate", challenge)
			writeError(w, http.StatusUnauthorized, "send the header `Authorization: Bearer TOKEN`, with SNAGWATCH_TOKEN or else the state folder's token file")
			return
		}
		next.ServeHTTP(w, r)
	})
}

const challenge = `Bearer realm="snagwatch"`

func parseForm(r *http.Request) error {
	err := r.ParseForm()
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("The form is over %d KiB, so nothing was changed.", maxBodyBytes>>10)}
	} else if err != nil {
		return refusal{http.StatusBadRequest, "The form could not be read, so nothing was changed. Go back and send it again."}
	}
	return nil
}
