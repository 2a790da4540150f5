package redact

import "strings"

// A long generated word is masked wherever it stands, since no list knows every provider. What says that it is an id, a
// hash or a file's name keeps it.

var (
	// idPrefixes open the ids of agents' sessions and calls, and of common services' objects.
	idPrefixes = setOf(`toolu srvtoolu mcptoolu tooluse msg req call resp rs fc ws chatcmpl cmpl gen ses prt run step asst thread file batch
		msgbatch org proj user usr acct cus ch pi pm in sub si evt txn prod price cs dpl prj team wf job task id sha1 sha256 sha384 sha512`)
	// idLabels are the last words of names whose values are no secret.
	idLabels = setOf(`id ids uuid guid request requestid trace span correlation etag sha sha1 sha256 sha512 md5 h hash digest checksum
		integrity fingerprint thumbprint commit revision version cursor kid ray rsa ed nistp pubkey public cid`)
	// keyPrefixes open a key whose body is in one case, which a hash's is too.
	keyPrefixes = setOf("key pat sk rk ak api tok token secret")
)

// ownID reports whether w is the id of one of OpenCode's sessions, which a person needs to resume it.
func ownID(w string) bool {
	body, ok := strings.CutPrefix(w, "ses_")
	return ok && len(body) == 26 && all(body, alnum)
}

// generated masks the opaque parts of a run.
func (sc *scanner) generated(start, end int) {
	s := sc.s
	end = max(skipBack(s, end, dot), start)
	run := s[start:end]
	if prefix := run[:skip(run, 0, lower)]; keyPrefixes.has(prefix) && longestStretch(run) >= 32 && random(run) && !strings.Contains(run, "/") {
		sc.mark(start, end, maskSecret)
		return
	}
	if count(run[:min(len(run), headGuard/2)], upper) < 2 || strings.HasPrefix(run, "_Z") || strings.HasPrefix(run, "_R") || labelledID(s, start) { // _Z is a mangled symbol
		return
	}
	if strings.Contains(run, "/") {
		if path := opensPath(run) || hasFileKind(run) || hasPlainFolder(run); !path && opaque(run) {
			sc.mark(start, skip(s, end, equals), maskSecret)
		}
		return
	}
	if hasFileKind(run) || at(s, start-1) == '\\' {
		return
	}
	for part := range strings.SplitSeq(run, ".") {
		prefix := skip(part, 0, alnum)
		if opaque(part) && (prefix == len(part) || !idPrefixes.has(part[:prefix])) {
			sc.mark(start, skip(s, end, equals), maskSecret)
			return
		}
	}
}

// labelledID reports whether the name before i says that an id or a hash follows.
func labelledID(s string, i int) bool {
	end := i
	for end > 0 && i-end < 8 && strings.IndexByte(" \t\"'\\:=([", s[end-1]) >= 0 {
		end--
	}
	return idLabels.has(lastWord(nameBefore(s, end)))
}

// opensPath reports whether a run starts as a path does, with a dot or with a folder such as /tmp/ or /Users/.
func opensPath(run string) bool {
	return run[0] == '.' || run[0] == '/' && at(run, skip(run, 2, lower)) == '/'
}

// hasPlainFolder reports whether a run with slashes has a part that base64 would hardly spell.
func hasPlainFolder(run string) bool {
	for part := range strings.SplitSeq(run, "/") {
		if strings.ContainsAny(part, "._-") || len(part) >= 3 && all(part, lower) && pronounceable(part) {
			return true
		}
	}
	return false
}

// longestStretch returns the length of the longest run of letters and digits that are not all small letters.
func longestStretch(s string) (longest int) {
	for i := 0; i < len(s); i++ {
		start := i
		if i = skip(s, i, alnum); i-start > longest && !all(s[start:i], lower) {
			longest = i - start
		}
	}
	return longest
}
