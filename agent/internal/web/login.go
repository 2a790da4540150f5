package web

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	loginLasts = 12 * time.Hour
	// maxLogins bounds the browsers that are signed in. One more signs the oldest out.
	maxLogins = 64
	// linkLasts is how long the link that a browser is started with can be used.
	linkLasts = 2 * time.Minute
)

// login is one signed-in browser. Its secrets are random, so neither leads to the token.
type login struct {
	cookie, csrf string
	ends         time.Time
	outcomes
}

// logins are kept in memory only, so a restart signs everyone out.
type logins struct {
	mu   sync.Mutex
	list []*login
	// code is that of the link which signs a browser in until codeEnds, or empty once it has been used.
	code     string
	codeEnds time.Time
}

func (l *logins) newCode(now time.Time) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.code, l.codeEnds = rand.Text(), now.Add(linkLasts)
	return l.code
}

// useCode reports whether this is the link's code, which then works no more.
func (l *logins) useCode(code string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !same(code, l.code) || !now.Before(l.codeEnds) {
		return false
	}
	l.code = ""
	return true
}

func (l *logins) add(now time.Time) *login {
	l.mu.Lock()
	defer l.mu.Unlock()
	added := &login{cookie: rand.Text(), csrf: rand.Text(), ends: now.Add(loginLasts)}
	l.list = append(l.list[max(len(l.list)+1-maxLogins, 0):], added)
	return added
}

func (l *logins) find(cookies []*http.Cookie, now time.Time) *login {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, cookie := range cookies {
		for _, known := range l.list {
			if same(cookie.Value, known.cookie) && now.Before(known.ends) {
				return known
			}
		}
	}
	return nil
}

func (l *logins) remove(gone *login) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = slices.DeleteFunc(l.list, func(known *login) bool { return known == gone })
}

// cookieName holds the port, so that two servers on one host do not sign each other out.
func (s *server) cookieName() string { return fmt.Sprint("snagwatch-", s.listener.tcp().Port) }

func (s *server) setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}

// ownPage matches where a login may lead. Nothing else is followed, so that a link cannot send a person elsewhere.
var ownPage = lazy.MustCompile(`^/(?:[a-z]+(?:/[\w:-][\w.:-]*)*)?(?:\?[\w%+.&=*~-]*)?$`)

func landing(target string) string {
	if !ownPage.MatchString(target) || target == "/login" || target == "/logout" {
		return "/"
	}
	return target
}

type loginView struct{ Next, Problem string }

func (s *server) askForToken(w http.ResponseWriter, next, problem string) {
	w.Header().Set("WWW-Authenticate", challenge)
	send(w, http.StatusUnauthorized, screen{Template: "login", Title: "Sign in", Body: loginView{landing(next), problem}})
}

func (s *server) login(w http.ResponseWriter, r *http.Request) {
	if err := parseForm(r); err != nil {
		s.sendProblem(w, err, screen{})
		return
	}
	next := r.PostForm.Get("next")
	if !same(r.PostForm.Get("token"), s.Token) {
		s.askForToken(w, next, "That is not this server's token.")
		return
	}
	s.admit(w, r, next)
}

func (s *server) admit(w http.ResponseWriter, r *http.Request, next string) {
	s.setCookie(w, r, s.logins.add(time.Now()).cookie, int(loginLasts.Seconds()))
	http.Redirect(w, r, landing(next), http.StatusSeeOther)
}

func (s *server) loginOf(r *http.Request) *login {
	return s.logins.find(r.CookiesNamed(s.cookieName()), time.Now())
}

func (s *server) openBrowser() {
	if err := s.Open(s.listener.URL() + "/login?code=" + s.logins.newCode(time.Now())); err != nil {
		s.Log.Warn("no browser could be started, so open the page yourself", "url", s.listener.URL(), "error", err)
	}
}

// loginByLink takes the code of the link that a browser was started with. With none it asks for the token.
func (s *server) loginByLink(w http.ResponseWriter, r *http.Request) {
	switch code := r.URL.Query().Get("code"); {
	case s.logins.useCode(code, time.Now()):
		s.admit(w, r, "/")
	case s.loginOf(r) != nil:
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case code != "":
		s.askForToken(w, "/", "That link has been used, or is over 2 minutes old. Sign in with the token.")
	default:
		s.askForToken(w, "/", "")
	}
}

// signedIn serves a page to a browser that has signed in. The bearer token also reads pages, but sends no form.
func (s *server) signedIn(p page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		v := &visit{server: s, page: p, w: w, r: r, login: s.loginOf(r)}
		if v.login == nil && reads && s.hasBearer(r) {
			v.login = new(login)
		}
		var err error
		switch {
		case v.login == nil && reads:
			s.askForToken(w, v.address(), "")
			return
		case v.login == nil:
			s.askForToken(w, r.PostFormValue("back"), "You were signed out, so nothing was changed.")
			return
		case !reads:
			if err = parseForm(r); err == nil && !same(r.PostForm.Get("csrf"), v.login.csrf) {
				err = refusal{http.StatusForbidden, "That form is from an earlier sign-in, so nothing was changed. Load its page again."}
			}
		}
		if err == nil && reads {
			err = v.read()
		} else if err == nil {
			err = v.decide()
		}
		if err != nil {
			s.sendProblem(w, err, screen{CSRF: v.login.csrf, Tabs: s.tabs(r.URL.Path, ""), Address: "/"})
		}
	})
}

func (v *visit) logout() error {
	v.logins.remove(v.login)
	v.setCookie(v.w, v.r, "", -1)
	http.Redirect(v.w, v.r, "/", http.StatusSeeOther)
	return nil
}
