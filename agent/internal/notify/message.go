package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxShown bounds the notices that a text lists. The rest are counted.
	maxShown = 8
	// maxSubject is in bytes, and leaves a subject within the 150 characters of Slack's header.
	maxSubject = 120
)

// message is a stored message, ready to be worded. Every line starts with words of our own, and all others have been through inert.
type message struct {
	outbox.Message
	// rest is the command that shows what the message leaves out.
	rest string
}

var (
	// A chat reads <...> as a mention or a link, and a backtick ends a code block. A mail reader decodes =?...?=.
	markup  = strings.NewReplacer("<", "‹", ">", "›", "`", "'", "@", "(at)", "://", "[:]//", "=?", "= ?", "](", "] (")
	schemes = lazy.MustCompile(`(?i)\b(mailto|tel|sms|javascript|data):(\S)`)
	// hosts matches what a reader would make a link of with no scheme, but not a file such as cart.go or main.py.
	hosts = lazy.MustCompile(`(?i)\bwww\.\S+|[\pL\pN.-]+\.(?:\pL{2,}|\d+)(?::\d+)?/|[\pL\pN.-]+\.(?:com|net|org|edu|gov|info|biz|io|co|dev|app|ai|me|gg|ly|xyz|top|ru|cn|uk|de)\b`)
)

// inert returns watched text as one line with no mention, link or markup in it.
func inert(t redact.Text) string {
	s := hosts.ReplaceAllStringFunc(t.OneLine().String(), func(host string) string { return strings.ReplaceAll(host, ".", "[.]") })
	return markup.Replace(schemes.ReplaceAllString(s, "$1[:]$2"))
}

func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len("…")], "") + "…"
}

var troubleLabels = map[report.TroubleKind]string{
	report.FailedCheck: "PULL REQUEST", report.Conflict: "FIX BRANCH", report.StaleFix: "STALE FIX",
}

func label(n outbox.Notice) string {
	switch n.Event {
	case config.OnFindings:
		status := n.Status
		if status == string(report.Resolved) {
			status = "since resolved"
		}
		return strings.ToUpper(n.Severity.String()) + ", " + status
	case config.OnProposals:
		return cmp.Or(troubleLabels[report.TroubleKind(n.Status)], "FIX TO APPROVE")
	case config.OnWaiting:
		if n.Status == limitOver {
			return "CAN GO ON"
		}
	}
	return strings.ToUpper(n.Event)
}

func headline(n outbox.Notice) string {
	line := label(n) + ": " + inert(n.Title)
	if !n.Where.IsZero() {
		line += " (" + inert(n.Where) + ")"
	}
	return line
}

func (m message) critical() bool {
	return slices.ContainsFunc(m.Notices, func(n outbox.Notice) bool {
		return n.Severity == finding.Critical && n.Status != string(report.Resolved)
	})
}

// parts separates the digests, which are shown last but never left to the count, from the other notices.
func (m message) parts() (items, digests []outbox.Notice) {
	for _, n := range m.Notices {
		if n.Event == config.OnDigest {
			digests = append(digests, n)
		} else {
			items = append(items, n)
		}
	}
	return items, digests
}

func (m message) subject() string {
	all := slices.Concat(m.parts())
	more := ""
	if size(m.Message) > 1 {
		more = fmt.Sprintf(" (+%d more)", size(m.Message)-1)
	}
	switch {
	case len(all) == 0:
		return fmt.Sprintf("snagwatch: %d items", m.More)
	case all[0].First && more != "":
		return clip(fmt.Sprintf("snagwatch: first summary, %d items. Worst: %s", size(m.Message), inert(all[0].Title)), maxSubject)
	}
	return clip("snagwatch: "+label(all[0])+": "+inert(all[0].Title), maxSubject-len(more)) + more
}

// body lists as many notices as fit in limit bytes. If not even one does, it drops their details.
func (m message) body(limit int) string {
	items, digests := m.parts()
	digests = digests[max(0, len(digests)-1):] // of several that were held, the newest
	var text string
	for _, detailed := range []bool{true, false} {
		for shown := min(len(items), maxShown); shown >= min(len(items), 1); shown-- {
			text = m.layout(slices.Concat(items[:shown], digests), detailed)
			if len(text) <= limit {
				return text
			}
		}
	}
	return clip(text, limit)
}

func (m message) layout(shown []outbox.Notice, detailed bool) string {
	var paragraphs []string
	for _, n := range shown {
		lines := []string{headline(n)}
		for _, detail := range n.Details {
			if detailed {
				lines = append(lines, inert(detail))
			}
		}
		if !n.Command.IsZero() {
			lines = append(lines, "Run: "+n.Command.OneLine().String())
		}
		paragraphs = append(paragraphs, strings.Join(lines, "\n  "))
	}
	if more := size(m.Message) - len(shown); more > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("And %d more. Run: %s", more, m.rest))
	}
	if m.Dropped > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Earlier items that could not be delivered: %d. Run: %s", m.Dropped, m.rest))
	}
	return strings.Join(paragraphs, "\n\n")
}
