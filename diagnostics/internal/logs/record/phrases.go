package record

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// grade is how surely some words tell of a failure. The more that a line's level speaks against one, the higher the
// grade that it needs to count as an error.
type grade uint8

const (
	harmless grade = iota
	// likely counts where the writer uses no levels.
	likely
	// sure counts in any line that has no level, also among lines that have one.
	sure
	// grave counts even in a warning.
	grave
	// excused is that of words which show that any failure words in their line are only a name.
	excused
)

// failureWords are likely by themselves.
const failureWords = `error errors errored fail fails failed failing failure failures fatal panic panicked exception
	crashed segfault corrupt corrupted denied refused unreachable unable cannot can't couldn't abnormally deadlock`

// failurePhrases match in any letter case. The word in capitals is the one that is searched for: it has four letters or
// more, and should be the rarest. A ^ stands for the start of a clause, a $ for the end of the message, a * for any
// further text, and a # for an exit status that is neither success nor an orderly stop.
var failurePhrases = [...][]string{
	likely: {
		"COULD not", "TIMED out", "status=BOUNCED", "^ABORTING", "^ABORTED", "GIVING up", "^INVALID argument", "^INVALID character", "^INVALID config", "^INVALID configuration", "^INVALID option",
		"^INVALID syntax", "^INVALID value", "^UNAUTHORIZED",
		"not FOUND$", "does not EXIST", "TIMEOUT exceeded", "TIMEOUT expired", "TIMEOUT waiting", "TIMEOUT after",
		"TIMEOUT while", "is not RESPONDING", "LOST connection", "connection LOST$",
	},
	sure: {
		// What any program says.
		"ERROR:", "^ERROR *", "^FATAL *", "^FAIL", "^FAILURE:", "^CANNOT *", "^CAN'T *", "^COULDN'T *", "^COULD not", "^UNABLE to",
		"FAILED$", "FAILED:", "FAILED,", "FAILED!", "FAILED (", "FAILED to", "FAILED with", "FAILED for", "FAILED in", "FAILED after",
		"FAILED because", "finished: FAILURE", "build FAILURE", "TIMED out after", "TIMED out$", "unhandled EXCEPTION", "uncaught EXCEPTION",
		// Interpreters' messages, which a handler may print without their class.
		"^UNDEFINED method", "^UNDEFINED local variable", "^UNINITIALIZED constant", "^WRONG number of arguments", "object has no ATTRIBUTE",
		// Shells, and what starts other programs.
		"command not FOUND", ": not FOUND$", "^KILLED$", "signal: KILLED", "KILLED by signal 9", "UNBOUND variable", "PARAMETER not set",
		"bad INTERPRETER", "bad SUBSTITUTION", "AMBIGUOUS redirect", "syntax ERROR", "EXPRESSION expected", "OPERATOR expected",
		"unexpected OPERATOR", "exec format ERROR", "executable file not FOUND", "core DUMPED", "EXIT status #", "EXIT code #",
		"EXITED with code #", "EXITED with status #", "EXITED with #", "code=EXITED, status=#", "non-ZERO code", "non-ZERO exit",
		"] ERROR #", "no RULE to make target", "to CRASHED", "app CRASHED", "too many UNSTABLE restarts", "REPEATED too quickly",
		// The C library's error texts, and their names.
		"no SUCH file or directory", "permission DENIED", "access DENIED", "access is DENIED", "operation not PERMITTED",
		"ALREADY in use", "ALREADY allocated", "no SPACE left", "QUOTA exceeded", "read-ONLY file system", "too many OPEN files",
		"out of MEMORY", "cannot ALLOCATE memory", "input/output ERROR", "i/o ERROR", "connection REFUSED", "RESET by peer",
		"connection TIMED out", "operation TIMED out", "BROKEN pipe", "no ROUTE to host", "is UNREACHABLE", "service not KNOWN",
		"FAILURE in name resolution", "TEMPORARILY unavailable", "resource BUSY", "text file BUSY", "list too LONG", "STALE file handle",
		": is a DIRECTORY", ": not a DIRECTORY", ": DIRECTORY not empty", ": file EXISTS", ": INVALID argument", "bad file DESCRIPTOR",
		"EADDRINUSE", "ECONNREFUSED", "ECONNRESET", "ETIMEDOUT", "ENOTFOUND", "EHOSTUNREACH", "EACCES", "ENOENT", "ENOSPC", "EMFILE", "ENOMEM",
		// Networks and certificates.
		"DEADLINE exceeded", "i/o TIMEOUT", "handshake TIMEOUT", "no SUCH host", "UNEXPECTED eof", "UNEXPECTED end of",
		"certificate has EXPIRED", "signed by unknown AUTHORITY", "certificate VERIFY failed", "has GONE away", "too many CONNECTIONS",
		"closed UNEXPECTEDLY", "UNEXPECTEDLY closed", "hung up UNEXPECTEDLY", "socket HANG up", "identification has CHANGED",
		"internal server ERROR", "bad GATEWAY", "service UNAVAILABLE", "GATEWAY timeout", "GATEWAY time-out",
		"HTTP 500", "HTTP 502", "HTTP 503", "HTTP 504", "HTTP/1.1 500", "HTTP/2 500", "HTTP/2 502", "HTTP/2 503", "HTTP/2 504",
		// Tools.
		"INSECURE mode (", "WRONG file owner (", "this crontab file will be IGNORED",
		"^CURL: (", "[REJECTED]", "[remote REJECTED]", "^CONFLICT (", "not in GZIP format", "status: TIMEOUT", "status: ERROR",
	},
	grave: {
		// HAProxy, PHP-FPM, supervisord and systemd.
		"is DOWN, reason", "has no server AVAILABLE", "execution TIMED out", "; not EXPECTED)", "FAILED with result",
		// Kubernetes.
		"CRASHLOOPBACKOFF", "IMAGEPULLBACKOFF", "ERRIMAGEPULL", "OOMKILLED", "CREATECONTAINERCONFIGERROR", "FAILEDSCHEDULING", "FAILEDMOUNT",
		"back-off RESTARTING", "LIVENESS probe failed",
	},
}

// phrase is one of failurePhrases, taken apart.
type phrase struct {
	// text is in lower case unless it is one of benignParts, and key is where the word that is searched for starts in it.
	text  string
	key   int
	grade grade
	// opens says that it must start a clause. Then is the mark that ended it, or 0.
	opens bool
	then  byte
}

// keyword is a word that is searched for, and what it may be a sign of.
type keyword struct {
	// text is in lower case.
	text string
	// alone says that it is one of failureWords.
	alone   bool
	phrases []phrase
}

// keywordTable has the keywords by a hash of their first four bytes.
type keywordTable [1 << 10][]*keyword

var keywords = func() *keywordTable {
	table := &keywordTable{}
	for word := range strings.FieldsSeq(failureWords) {
		table.add(word).alone = true
	}
	for g, texts := range failurePhrases {
		for _, text := range texts {
			word, parsed := parsePhrase(text, grade(g))
			k := table.add(word)
			k.phrases = append(k.phrases, parsed)
		}
	}
	for word, texts := range benignParts {
		k := table.add(word)
		for _, text := range texts {
			k.phrases = append(k.phrases, phrase{text: text, key: strings.Index(strings.ToLower(text), word), grade: excused})
		}
	}
	return table
}()

// alike returns the place of the keywords that may start as b does, which has four bytes or more.
func (t *keywordTable) alike(b []byte) *[]*keyword {
	return &t[gramHash(binary.LittleEndian.Uint32(b))>>6]
}

// add returns a word's entry, which it makes if there is none.
func (t *keywordTable) add(word string) *keyword {
	if k := t.at([]byte(word)); k != nil {
		return k
	}
	k, alike := &keyword{text: word}, t.alike([]byte(word))
	*alike = append(*alike, k)
	return k
}

// at returns the keyword that b starts with, or nil.
func (t *keywordTable) at(b []byte) *keyword {
	if len(b) < 4 {
		return nil
	}
	for _, k := range *t.alike(b) {
		if !isLetter(peek(b, len(k.text))) && hasFolded(b, 0, k.text) {
			return k
		}
	}
	return nil
}

func parsePhrase(text string, g grade) (word string, parsed phrase) {
	parsed.grade = g
	text, parsed.opens = strings.CutPrefix(text, "^")
	if last := text[len(text)-1]; last == '$' || last == '*' || last == '#' {
		text, parsed.then = strings.TrimSuffix(text[:len(text)-1], " "), last
	}
	isCapital := func(r rune) bool { return isUpper(byte(r)) }
	parsed.text, parsed.key = strings.ToLower(text), strings.IndexFunc(text, isCapital)
	return parsed.text[parsed.key : strings.LastIndexFunc(text, isCapital)+1], parsed
}

// standsAt reports whether the phrase stands in b with its key at b[key], and is not negated or counted there.
func (f *phrase) standsAt(b []byte, key int) bool {
	start := key - f.key
	if f.grade == excused {
		return has(b, start, f.text) && !bytes.Contains(b, []byte(" FAILED")) // a tally of both
	}
	end := start + len(f.text)
	if !hasFolded(b, start, f.text) || isWord(b[start]) && isWord(peek(b, start-1)) || isWord(b[end-1]) && isWord(peek(b, end)) {
		return false
	}
	if f.opens && !startsClause(b, start) {
		return false
	}
	if before, _ := wordBefore(b, start); isLetter(b[start]) && negates(before) && (f.key == 0 || isNo(before)) {
		return false
	}
	switch f.then {
	case '$':
		return len(b)-end <= 1 && !isWord(peek(b, end)) && peek(b, end) != '?'
	case '*':
		return peek(b, end) == ' ' && end+1 < len(b)
	case '#':
		return isFailingStatus(b, end)
	}
	return !isWord(b[end-1]) || !isCount(b, end, false)
}

func startsClause(b []byte, i int) bool {
	mark := peek(b, i-2)
	return i == 0 || b[i-1] == ' ' && (mark == ':' || mark == ']' || mark == '*' || mark == '-' || mark == '!' || mark >= 0x80)
}

// isFailingStatus reads an exit status after any marks. Shells report SIGINT as 130 and SIGTERM as 143.
func isFailingStatus(b []byte, i int) bool {
	for leadsToValue[peek(b, i)] || peek(b, i) == '[' {
		i++
	}
	status, end := number(b, i)
	return end > i && status != 0 && status != 130 && status != 143
}
