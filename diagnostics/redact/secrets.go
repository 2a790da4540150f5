package redact

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"unsafe"
)

const (
	// maxWord is the longest run that is searched for tokens inside it, and the longest token. Beyond it is a blob.
	maxWord = 512
	// maxKeyBlock is how far after a BEGIN line the key's END line may stand.
	maxKeyBlock = 16 << 10
	// minKeyBody is the length of the shortest private key, an Ed25519 one, in base64.
	minKeyBody = 64
)

// Secret is a live-looking credential. It holds nothing of the value.
type Secret struct {
	// Type is a name for people, such as "GitHub token".
	Type Text
	// Offset is where the credential starts.
	Offset int
	// Fingerprint is a one-way hash, equal for equal credentials however they are escaped.
	Fingerprint string
}

// Secrets finds the credentials of well-known shapes and the private keys in a raw transcript line, in order. It is
// for raising an alarm, so unlike [Redactor.Text] it leaves out examples, fillers and whatever else is doubtful.
func (r *Redactor) Secrets(b []byte) []Secret {
	// A copy would cost as much as the search. Nothing that is returned refers to s.
	s := unsafe.String(unsafe.SliceData(b), len(b))
	var found []Secret
	armoured := false
	for start, end := nextSuspectRun(b, 0); start < end; start, end = nextSuspectRun(b, end) {
		armoured = armoured || strings.HasSuffix(s[:min(end+1, len(s))], keyBegins)
		if end-start > maxWord {
			continue
		}
		first := wordStart(s, start)
		for i := first; i+minRun <= end; i++ {
			if i > first && !is(s[i-1], slash|dot) && (i > first+1 || is(s[first], alnum)) {
				continue
			}
			t, ok := ownShapes.tokenAt(s, i)
			if !ok {
				t, ok = providers().tokenAt(s, i)
			}
			if ok && t.live(s, t.start <= first+1) && !r.kept(s[t.start:t.end]) {
				found = append(found, Secret{Const(t.name), t.start, fingerprint(s[t.start:t.end])})
				i = t.end
			}
		}
	}
	if armoured {
		found = append(found, r.privateKeys(s)...)
	}
	slices.SortFunc(found, func(a, b Secret) int { return a.Offset - b.Offset })
	return found
}

// wordStart skips the end of an escape or a colour code at the start of a run.
func wordStart(s string, start int) int {
	if c := at(s, start-1); c == '[' || c == ';' {
		if end := skip(s, start, digit); at(s, end) == 'm' || at(s, end) == 'K' {
			return end + 1
		}
	}
	return afterEscape(s, start)
}

// live reports whether a token could be real. Inside a run, it needs a prefix that plain base64 cannot spell.
func (t token) live(s string, opensRun bool) bool {
	prefix, body := s[t.start:t.body], s[t.body:t.end]
	switch {
	case t.traits&minor != 0, t.overlong, strings.Contains(strings.ToLower(s[t.start:min(t.end, t.body+5)]), "_test"):
		return false
	case at(s, t.end) == '*', strings.HasPrefix(s[t.end:], "..."), strings.HasPrefix(s[t.end:], ellipsis):
		return false
	case all(prefix, base64Std) && (!opensRun || is(at(s, t.end), alnum|plus|equals) || t.pattern == nil && len(prefix) <= 4 && len(body) > t.least+16):
		return false
	case t.pattern != nil && all(s[t.start:t.end], upper|digit):
		return !filler(body)
	case prefix == "sk-" && (len(body) < 32 || len(body) > 64):
		return false
	}
	return !filler(body) && (random(body) || count(body, upper)*5 >= len(body) && count(body, lower)*5 >= len(body))
}

// filler reports whether a body was typed by a person: it has a telling word, a long sequence, or little variety.
func filler(body string) bool {
	const longestSequence = 6
	folded := strings.ToLower(body)
	for _, w := range [...]string{"example", "sample", "placeholder", "dummy", "redacted", "changeme", "xxxxx", "your_", "your-", "faketoken", "fakekey", "testtoken", "testkey"} {
		if strings.Contains(folded, w) {
			return true
		}
	}
	var seen [256]bool
	distinct, sequence := 0, 1
	for i := range len(body) {
		if !seen[body[i]] {
			seen[body[i]] = true
			distinct++
		}
		if sequence++; i == 0 || folded[i] != folded[i-1] && folded[i] != folded[i-1]+1 {
			sequence = 1
		}
		if sequence > longestSequence {
			return true
		}
	}
	return distinct < min(len(body)/2, 10)
}

func (r *Redactor) privateKeys(s string) (found []Secret) {
	for begin, ok := nextArmour(s, 0); ok; {
		next, more := nextArmour(s, begin.end)
		ended := more && !next.begins && next.start-begin.end <= maxKeyBlock
		var block string
		switch {
		case !begin.begins:
		case ended:
			block = s[begin.end:next.start]
		default: // as far as its JSON string goes
			block, _, _ = strings.Cut(s[begin.end:min(begin.end+maxKeyBlock, len(s))], `"`)
		}
		if body := keyMaterial(block); isKey(body, ended) && !r.kept(body) {
			found = append(found, Secret{Const("Private key"), begin.start, fingerprint(body)})
		}
		begin, ok = next, more
	}
	return found
}

// keyMaterial joins the full lines of a key's body. It is empty for a body that is elided or made up.
func keyMaterial(block string) string {
	const fullLine, variety = 60, 24
	if v, ok := decodeJSON(block); ok {
		block = v.text
	}
	for _, sign := range [...]string{"...", ellipsis, "REDACTED", "redacted", "EXAMPLE", "truncated", "***"} {
		if strings.Contains(block, sign) {
			return ""
		}
	}
	sc := scanner{s: block}
	sc.keyLines(0, len(block), keyPatience)
	var body strings.Builder
	for _, sp := range sc.found {
		if sp.end-sp.start >= fullLine {
			body.WriteString(block[sp.start:sp.end])
		}
	}
	characters := []byte(body.String())
	slices.Sort(characters)
	if len(slices.Compact(characters)) < variety {
		return ""
	}
	return body.String()
}

// isKey reports whether a body has at least half the length that its own start announces. One that announces none must
// have had an END line.
func isKey(body string, ended bool) bool {
	const shortestOpenSSH = 234
	if len(body) < minKeyBody {
		return false
	}
	head, _ := base64.StdEncoding.DecodeString(body[:minRun]) // What is no base64 announces nothing.
	size := base64.StdEncoding.DecodedLen(len(body))
	switch {
	case len(head) >= 4 && head[0] == 0x30 && head[1] == 0x82: // a DER sequence, and two bytes of length
		return 2*size >= int(binary.BigEndian.Uint16(head[2:]))
	case bytes.HasPrefix(head, []byte("openssh-key-v1")):
		return 2*size >= shortestOpenSSH
	}
	return ended
}

// kept reports whether one of the user's exceptions covers the whole credential.
func (r *Redactor) kept(credential string) bool {
	for _, keep := range r.keep {
		if keep.FindString(credential) == credential {
			return true
		}
	}
	return false
}

func fingerprint(credential string) string {
	sum := sha256.Sum256([]byte("snagwatch secret\x00" + credential))
	return hex.EncodeToString(sum[:8])
}
