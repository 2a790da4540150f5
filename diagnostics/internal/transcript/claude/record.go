package claude

import (
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// record holds the fields of one line that most records need, taken in one walk. Its strings last only as long as
// the line: copying them all was a twentieth of a first scan.
type record struct {
	whole                        jsonview.Value
	kind, subtype                string
	uuid, parent                 string
	id, parentID                 digest
	session, agent, forkedFrom   string
	folder, branch, version      string
	origin, denial, entrypoint   string
	at                           time.Time
	bookkeeping, sidechain, meta bool
	summary, apiError            bool
	message, payload, toolExtra  jsonview.Value
}

func (r *record) take(key string, value jsonview.Value) bool {
	switch key {
	case "type":
		r.kind = value.PeekStr()
		r.bookkeeping = isBookkeeping(r.kind)
		return !r.bookkeeping
	case "subtype":
		r.subtype = value.PeekStr()
	case "uuid":
		r.uuid = value.PeekStr()
	case "parentUuid":
		r.parent = value.PeekStr()
	case "sessionId":
		r.session = value.PeekStr()
	case "agentId":
		r.agent = value.PeekStr()
	case "forkedFrom":
		r.forkedFrom = value.Get("sessionId").PeekStr()
	case "cwd":
		r.folder = value.PeekStr()
	case "gitBranch":
		r.branch = value.PeekStr()
	case "version":
		r.version = value.PeekStr()
	case "entrypoint":
		r.entrypoint = value.PeekStr()
	case "origin":
		r.origin = value.Get("kind").PeekStr()
	case "toolDenialKind":
		r.denial = value.PeekStr()
	case "timestamp":
		r.at = transcript.Time(value)
	case "isSidechain":
		r.sidechain = value.IsTrue()
	case "isMeta":
		r.meta = value.IsTrue()
	case "isCompactSummary":
		r.summary = value.IsTrue()
	case "isApiErrorMessage":
		r.apiError = value.IsTrue()
	case "message":
		r.message = value
	case "data", "attachment":
		r.payload = value
	case "toolUseResult":
		r.toolExtra = value
	}
	return true
}

// isBookkeeping holds for the types that tell nothing and are no link of the parent chain.
func isBookkeeping(kind string) bool {
	switch kind {
	case "file-history-snapshot", "file-history-delta", "attribution-snapshot", "content-replacement",
		"api-request-blob", "api-request-shape", "api-request-route", "call-started",
		"last-prompt", "mode", "permission-mode", "tools-used", "atis-latch", "tag",
		"agent-name", "agent-color", "agent-setting", "pr-link", "frame-link", "bridge-session":
		return true
	}
	return false
}

// role is what a record is to the conversation.
type role uint8

const (
	// aside is anything but a message: a hook's report, an attachment, a tick.
	aside role = iota
	// remark is a message that is none of those below, such as a slash command or an error.
	remark
	prompt
	// answer is a block of a real answer, and call is one that asks for a tool.
	answer
	call
	result
)

// digest stands for an id in saved state. A record that shares one with a neighbour is dropped as a repeat, and with
// 32 bits that would befall one in 130 million.
type digest uint64

func digestOf(id string) digest { return digest(xxhash.Sum64String(id)) }

// masked reports whether an id may stand for many. Tools that share transcripts mask some.
func masked(id string) bool { return id == "" || strings.Contains(id, "REDACTED") }

// between returns the text of the first element with that tag.
func between(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inside, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(inside)
}

func (d digest) String() string { return strconv.FormatUint(uint64(d), 16) }
