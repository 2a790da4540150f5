package polypilot

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// class says which rule a message feeds.
type class int

const (
	routine class = iota
	anomaly       // handled by the app; matters only when it keeps happening
	fault
	killLead // explains the kill that follows
	killCancelled
	kill
	reopened
	idleFallback
	reconnect
	reconnectFailed
	idChanged
	suspended
)

// effect is what a message does to its session's turn.
type effect int

const (
	none effect = iota
	sends
	opens
	completes
	closes
)

// phrase is a fragment of a message, and its meaning. An empty fragment stands for every other message of its tag.
type phrase struct {
	fragment string
	class    class
	effect   effect
	topic    topic
	// incident is shared by the fragments that can describe one event.
	incident string
}

func all(c class, t topic, fragments ...string) []phrase {
	phrases := make([]phrase, len(fragments))
	for i, fragment := range fragments {
		phrases[i] = phrase{fragment: fragment, class: c, topic: t}
	}
	return phrases
}

func failedReconnect(fragment string, e effect) phrase {
	return phrase{fragment: fragment, class: reconnectFailed, effect: e, incident: "reconnect"}
}

var (
	quiet = []phrase{{}}

	permissionRecovery = []phrase{
		{fragment: "Failed for", class: fault, topic: topicTools},
		{fragment: "Max recovery attempts reached", class: fault, topic: topicTools},
		{fragment: "cleared processing state", effect: closes},
		{},
	}
)

// vocabulary holds the phrases of each tag. The wording is no stable interface, so fragments are short, and a tag
// that is not here is routine unless it says "Failed to".
var vocabulary = map[string][]phrase{
	"": {
		{fragment: "watchdog: no events for", class: killLead},
		{fragment: "watchdog: total processing time", class: killLead},
		{fragment: "watchdog callback skipped", class: killCancelled},
	},

	"SEND":                   {{fragment: "IsProcessing=true", effect: sends}, {}},
	"SEND-TIMEOUT":           all(fault, topicSend, "SendAsync did not complete"),
	"SEND-SHUTDOWN-PRECHECK": append(all(anomaly, topicStream, "events.jsonl ends with"), failedReconnect("reconnect after shutdown detection failed", none)),
	"EVT":                    quiet,
	"EVT-TRACE":              quiet,
	"EVT-REARM": {
		{fragment: "TurnStartEvent arrived after premature", class: reopened, effect: opens},
		{fragment: "re-arming IsProcessing", effect: opens},
	},
	"EVT-REARM-SKIP": quiet,
	"EVT-WARN":       all(anomaly, topicStream, ""),
	"EVT-ERR":        all(fault, topicApp, ""),
	"UI-ERR":         all(fault, topicApp, ""),
	"IDLE":           quiet,
	"COMPLETE": {
		{fragment: "CompleteResponse executing (responseLen=0, flushedLen=0,", class: anomaly, effect: closes, topic: topicStream},
		{fragment: "CompleteResponse executing", effect: completes},
		{fragment: "CompleteResponse skipped"},
		{fragment: "IsProcessing already false but flushing", class: anomaly, topic: topicStream},
	},
	"ABORT": {{fragment: "user abort", effect: closes}},
	"ERROR": {
		{fragment: "SessionErrorEvent cleared", class: fault, effect: closes, topic: topicProvider},
		{fragment: "SendAsync failed", class: fault, effect: closes, topic: topicSend},
		failedReconnect("reconnect+retry failed", closes),
		{class: fault, topic: topicApp},
	},

	"IDLE-FALLBACK": {
		{fragment: "SessionIdleEvent not received", class: idleFallback},
		{fragment: "freshness check failed", class: anomaly, topic: topicStream},
		{fragment: "unexpected error", class: fault, topic: topicApp},
		{fragment: "skipped"},
		{},
	},
	"ZERO-IDLE":            {{fragment: "capture written"}},
	"IDLE-DEFER":           all(anomaly, topicTools, "exceeded zombie timeout"),
	"IDLE-DEFER-ZOMBIE":    all(anomaly, topicTools, "background tasks expired"),
	"IDLE-DEFER-REARM":     {{effect: opens}},
	"IDLE-DEFER-RESOLVE":   quiet,
	"IDLE-DEFER-CARRYOVER": quiet,
	"IDLE-DIAG":            quiet,
	"IDLE-DIAG-STALE":      quiet,

	"WATCHDOG": {
		{fragment: "IsProcessing=false — watchdog timeout", class: kill, effect: closes},
		{fragment: "watchdog timeout after", class: kill, effect: closes},
		{fragment: "killing despite server alive", class: killLead},
		{fragment: "server is not responding", class: killLead},
		{fragment: "flush failed during kill", class: killLead},
		{fragment: "watchdog callback skipped", class: killCancelled},
		{fragment: "events.jsonl not growing", class: fault, topic: topicStream},
		{fragment: "events.jsonl ends with session.shutdown", class: fault, topic: topicStream},
		{fragment: "Case B deferral cap reached", class: fault, topic: topicStream},
		{fragment: "SessionIdleEvent never arrived", class: anomaly, topic: topicStream},
		{fragment: "giving 1 more cycle", class: anomaly, topic: topicTools},
		{fragment: "Case B pre-check failed", class: anomaly, topic: topicStream},
		{fragment: "Case B skipped"},
		{fragment: "Case B deferred"},
	},
	"WATCHDOG-DEAD-SEND": {
		{fragment: "events.jsonl unchanged since send", class: fault, topic: topicSend, incident: "dead send"},
		{fragment: "abort failed", class: fault, topic: topicSend, incident: "dead send"},
	},
	"WATCHDOG-REVIVE": all(anomaly, topicApp, "watchdog is dead"),
	"WATCHDOG-CRASH": {
		{fragment: "Watchdog loop error", class: fault, topic: topicApp, incident: "watchdog crash"},
		{fragment: "clearing IsProcessing", class: fault, effect: closes, topic: topicApp, incident: "watchdog crash"},
	},

	"RECONNECT": {
		{fragment: "replacing state", class: reconnect},
		{fragment: "Session ID changed on resume", class: idChanged},
		failedReconnect("Failed to re-resume sibling", none),
		failedReconnect("session file corrupted", none),
		failedReconnect("fresh session creation failed", none),
		failedReconnect("fresh session creation also failed", none),
		failedReconnect("Clearing stuck IsProcessing", closes),
		{fragment: "Sibling ''"},
	},
	"RECONNECT-TIMEOUT":    {failedReconnect("retry SendAsync did not complete", none)},
	"RECONNECT-SKIP-RETRY": quiet,
	"RESUME-CHECK":         all(anomaly, topicTools, "interrupted tool"),
	"RESUME-ACTIVE":        {{fragment: "has unmatched tool starts", effect: opens}},
	"RESUME-QUIESCE": {
		{fragment: "has unmatched tool starts", class: anomaly, effect: opens, topic: topicTools},
		{fragment: "abort failed", class: anomaly, topic: topicTools},
	},
	"KEEPALIVE": append(all(fault, topicServer, "Ping failed", "Loop exited"), phrase{fragment: "Process was suspended", class: suspended}),
	"HEALTH": append(all(anomaly, topicRemote, "Failed to", "unhealthy", "not reachable", "moving to SetupRequired", "SSH tunnel timeout"),
		phrase{fragment: "Ping failed after resume", class: fault, topic: topicServer}),
	"SERVER-RECOVERY": all(fault, topicServer, "consecutive watchdog timeouts", "Failed to restart"),

	"PERMISSION-DENY":            all(anomaly, topicTools, ""),
	"PERMISSION-RECOVER-TRIGGER": all(fault, topicTools, "threshold reached"),
	"PERMISSION-RECOVER":         permissionRecovery,
	"PERMISSION-RECOVER-RESEND":  permissionRecovery,
	"DISPATCH": append(append(
		all(fault, topicTeam, "FAILED:", "failed:", "failed for", "Failed to", "Error sending", "collection timeout", "Cannot proceed without delegation"),
		all(anomaly, topicTeam, "returned empty", "revived with fresh session", "dead event stream fallback", "retrying in 2s", "Nudge failed")...),
		phrase{fragment: "ForceCompleteProcessing", class: fault, effect: closes, topic: topicTeam}),
	"DISPATCH-ROUTE":          quiet,
	"DISPATCH-RECOVER":        append(all(anomaly, topicTeam, "premature idle detected", "recovery timed out", "recovery failed"), phrase{}),
	"BRIDGE":                  all(anomaly, topicRemote, "error", "failed", "Failed to", "Rejected", "dropping mobile message"),
	"BRIDGE-COMPLETE":         {{effect: closes}},
	"BRIDGE-SESSION-COMPLETE": {{effect: closes}},
	"SYNC":                    append(all(anomaly, topicRemote, "messages were missed", "Force refresh failed"), phrase{}),
}

// vitalAction matches the actions whose failure loses work, unlike that of fetching models or the user's details.
var vitalAction = lazy.MustCompile(`(?i)^(auto-?)?((re-?)?(start|send|connect|create|resume)|init|launch|spawn|save|write|persist|restore)`)

// classify returns the phrase that stands first in a message, since what follows may be quoted error text.
func classify(m message) phrase {
	var best, other *phrase
	first := len(m.fixed)
	phrases := vocabulary[m.tag]
	for i, p := range phrases {
		if p.fragment == "" {
			other = &phrases[i]
		} else if at := strings.Index(m.fixed, p.fragment); at >= 0 && at < first {
			best, first = &phrases[i], at
		}
	}
	if best != nil {
		return *best
	}
	if other != nil {
		return *other
	}
	_, action, failed := strings.Cut(m.fixed, "Failed to ")
	switch {
	case !failed:
		return phrase{}
	case vitalAction.MatchString(action):
		return phrase{class: fault, topic: topicAction}
	}
	return phrase{class: anomaly, topic: topicAction}
}

// startsPhrase reports whether text starts with one of a tag's fragments.
func startsPhrase(tag, text string) bool {
	for _, p := range vocabulary[tag] {
		if p.fragment != "" && strings.HasPrefix(text, p.fragment) {
			return true
		}
	}
	return false
}
