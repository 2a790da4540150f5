package redact

import "strings"

var (
	// secretRoutes are the parts of a URL's path after which anything generated is a secret.
	secretRoutes = setOf(`hook hooks webhook webhooks reset verify verification confirm confirmation activate activation invite invites
		invitation invitations unsubscribe magic token tokens key keys secret password auth login signin share ping push trigger`)
	// hashRoutes are those that a hash or an id follows.
	hashRoutes = setOf(`commit commits blob blobs tree trees raw archive compare objects containers images exec networks volumes manifests
		layers trace traces packages avatar gist gists assets static cache files builds jobs issues events tx block`)
	methods = setOf("get head post put patch delete options url uri path route endpoint")
)

// urlPath masks the generated parts of a run, if that is in a URL's path.
func (sc *scanner) urlPath(start, end int) {
	s := sc.s
	first := strings.IndexByte(s[start:end], '/')
	if first < 0 || !inURL(s, start) {
		return
	}
	host := strings.TrimLeft(s[start:end], "/")
	secret, hashed := strings.HasPrefix(host, "hc-ping.") || strings.HasPrefix(host, "hooks."), strings.HasPrefix(host, "gist.")
	for i := start + first + 1; i < end; {
		next := end
		if n := strings.IndexByte(s[i:end], '/'); n >= 0 {
			next = i + n
		}
		part := strings.TrimRight(s[i:next], ".")
		if secretPart(part, secret, hashed) {
			sc.mark(i, i+len(part), maskSecret)
		}
		for w := range wordsOf(part) {
			secret = secret || secretRoutes.has(w)
		}
		hashed = hashRoutes.has(part) || hashed && len(part) == 2 // as in packages/3f/6f/HASH
		i = next + 1
	}
}

// secretPart judges one part of a path.
func secretPart(part string, afterSecretRoute, afterHashRoute bool) bool {
	const shortestHash, commitHash, shortestToken = 32, 40, 12
	prefix := skip(part, 0, alnum)
	switch {
	case hasFileKind(part) || afterHashRoute || prefix < len(part) && idPrefixes.has(part[:prefix]):
		return false
	case afterSecretRoute:
		return len(part) >= shortestToken && !all(part, digit) && (oddsOf(part) != plainWord || longestStretch(part) >= minRun)
	}
	return opaque(part) || len(part) >= shortestHash && len(part) != commitHash && all(part, alnum) && random(part)
}

// inURL reports whether the run at start is in a URL, or in a path that a word such as GET announces.
func inURL(s string, start int) bool {
	first := start
	for first > 0 && start-first < reach && !is(s[first-1], space|quote) && s[first-1] != '=' {
		first--
	}
	if lead := s[first:min(start+2, len(s))]; strings.Contains(lead, "://") {
		return !strings.Contains(lead, "file://")
	}
	return at(s, first) == '/' && announcesRoute(s, first)
}

func announcesRoute(s string, i int) bool {
	end := i
	for end > 0 && i-end < 6 && strings.IndexByte(" \"'\\:=", s[end-1]) >= 0 {
		end--
	}
	last := lastWord(nameBefore(s, end))
	return methods.has(last) && (!strings.EqualFold(last, "path") || strings.Contains(s[i:min(len(s), i+reach)], "/api/"))
}

// queryValue masks the value of a URL's parameter whose name says nothing, if it looks generated.
func (sc *scanner) queryValue(equal int) {
	const least = 16
	s := sc.s
	end := skip(s, equal+1, base64URL|plus)
	if end-equal <= least {
		return
	}
	name := nameBefore(s, equal)
	if opener := at(s, equal-len(name)-1); opener != '?' && opener != '&' && opener != '#' || idLabels.has(lastWord(name)) {
		return
	}
	if value := s[equal+1 : end]; oddsOf(value) == secretWord && random(value) && !idPrefixes.has(value[:skip(value, 0, alnum)]) {
		sc.mark(equal+1, skip(s, end, equals), maskSecret)
	}
}

// pgpass handles the colon at i, which may follow the host in a line of .pgpass: host:port:database:user:password.
func (sc *scanner) pgpass(i int) {
	s := sc.s
	port := skip(s, i+1, digit)
	if at(s, i+1) == '*' {
		port = i + 2
	} else if port-i-1 < 4 || port-i-1 > 5 {
		return
	}
	if host := nameBefore(s, i); at(s, i-1) != '*' && (len(host) < 3 && count(host, letter) == 0 || hasFileKind(host) && strings.Count(host, ".") == 1) {
		return
	}
	end := port
	for range 2 {
		name := skip(s, end+1, base64URL)
		if at(s, end+1) == '*' {
			name = end + 2
		}
		if at(s, end) != ':' || name == end+1 || is(at(s, end+1), digit) {
			return
		}
		end = name
	}
	if at(s, end) == ':' && strings.Trim(s[port:end], hexBytes+":") != "" && !placeholder(s[end+1:bareEnd(s, end+1)]) {
		sc.mark(end+1, bareEnd(s, end+1), maskSecret)
	}
}
