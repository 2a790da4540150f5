// Package report holds the types of the JSON that snagwatch's commands print. Every key is always present
// unless its field says otherwise, and an empty list is []. Decode it with [redact.Redactor.Unmarshal].
package report

import (
	"iter"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Schema is the version of this format. Keys may be added under the same version.
const Schema = 1

// Report is the state of everything watched, as of Now.
type Report struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
	// Findings holds every open finding, the worst first, but for the omitted ones.
	Findings []Finding `json:"findings"`
	// Omitted counts the findings that Findings has no room for, and Stream reads all findings from the state, which must
	// still be open. Both are nil if Findings is complete, as it always is in a report from RunOnce.
	Omitted Counts                    `json:"-"`
	Stream  iter.Seq2[Finding, error] `json:"-"`
	// Incidents links the open findings that are probably one event, oldest first. Each stays in Findings too.
	Incidents []finding.Incident `json:"incidents"`
	// Muted counts the open findings that a mute hides, and MuteRules holds the mutes that were made with selectors.
	Muted     int               `json:"muted"`
	MuteRules []Mute            `json:"mute_rules"`
	Sessions  []finding.Session `json:"sessions"`
	// Filtered counts what a filter left out. The key is absent if there was none.
	Filtered *Filtered `json:"filtered,omitempty"`
	// Fixes holds the proposals that await approval, a push, a merge or deployment, oldest first.
	Fixes  []Fix  `json:"fixes"`
	Branch Branch `json:"branch"`
	// Sources is about the last cycle.
	Sources []diagnostics.Reading `json:"sources"`
	Model   Model                 `json:"model"`
	// Dormant counts the unchanged transcripts and logs that a brief report leaves out of Sources. It is no part of the JSON.
	Dormant int `json:"-"`
	// Notifications is about the last cycle's notifiers and heartbeat. The key is absent if there are none.
	Notifications []Notifier `json:"notifications,omitempty"`
	// Fleet says which hosts the report covers. The key is absent outside a fleet.
	Fleet *Fleet `json:"fleet,omitempty"`
	// Searched lists the places where the last cycle looked for sources.
	Searched []redact.Text `json:"searched"`
	// LastCycle and LastWatch are when the last cycle, and the last one of watch, ran. They are null if none has.
	LastCycle *time.Time `json:"last_cycle"`
	LastWatch *time.Time `json:"last_watch"`
	// Digest is set by the one cycle that makes a digest, for its caller to send. It covers all sources, whatever the
	// report does, and is no part of the JSON.
	Digest *Digest `json:"-"`
}

// Status is where a finding stands in its life.
type Status string

// The statuses. Muted and resolved findings are left out of a report unless they are asked for.
const (
	New        Status = "new"
	Ongoing    Status = "ongoing"
	Escalating Status = "escalating"
	Regressed  Status = "regressed"
	Muted      Status = "muted"
	Resolved   Status = "resolved"
)

// IsNews reports whether a finding with this status has begun, grown or returned within the last day.
func (s Status) IsNews() bool { return s == New || s == Escalating || s == Regressed }

// Finding is a fault with its standing and its explanation.
type Finding struct {
	finding.Finding
	Status Status `json:"status"`
	// LastChange is when it last became new, escalating, regressed or resolved.
	LastChange StatusChange `json:"turn"`
	// News holds the values that came with that change. The key is absent if it brought none.
	News []finding.Word `json:"news,omitempty"`
	// Mute is null unless one applies to it, and Resolution unless a person was the last to resolve it.
	Mute       *Mute     `json:"mute"`
	Resolution *Decision `json:"resolution"`
	// Ended is true if it is made only of conditions that no longer hold. It is no part of the JSON.
	Ended bool `json:"-"`
	// History is true when all of its sessions have been inactive for 24 hours.
	History bool `json:"history"`
	// Analysis is null until a model has given an answer that passed the checks.
	Analysis *Analysis `json:"analysis"`
	// Fix is the id of its newest entry in the report's Fixes, or empty.
	Fix string `json:"fix"`
	// Parts says how a fault in several sessions showed in each of their sources. It is empty for any other finding.
	Parts []Part `json:"parts"`
	// Hosts counts it by host, the most first. The key is absent unless the report is made from a fleet's ledger.
	Hosts []HostShare `json:"hosts,omitempty"`
}

// Open reports whether a finding is neither muted nor resolved.
func (f Finding) Open() bool { return f.Class().Open() }

// StatusChange is a change of status, timed by snagwatch's clock.
type StatusChange struct {
	Status Status    `json:"status"`
	At     time.Time `json:"at"`
}

// MaxReason bounds the characters of the reason for a decision, on a finding or on a fix.
const MaxReason = 500

// Decision says who muted or resolved something, when and why.
type Decision struct {
	By redact.Text `json:"by"`
	// Host is where it was made. The key is absent outside a fleet.
	Host   redact.Text `json:"host,omitzero"`
	At     time.Time   `json:"at"`
	Reason redact.Text `json:"reason"`
}

// Equal reports whether two decisions are the same one.
func (d Decision) Equal(other Decision) bool {
	return d.At.Equal(other.At) && d.By == other.By && d.Host == other.Host && d.Reason == other.Reason
}

// Mute is a decision to hide findings.
type Mute struct {
	Decision
	// Until is null if it has no end.
	Until *time.Time `json:"until"`
	// Rule holds the selectors that it was made with, as flags. It is empty for the mute of one finding.
	Rule redact.Text `json:"rule"`
}

// Part is one source's share of a finding. Its fields mean what the finding's do.
type Part struct {
	// Host is absent outside a fleet.
	Host      string           `json:"host,omitempty"`
	Sessions  []string         `json:"sessions"`
	Severity  finding.Severity `json:"severity"`
	Title     redact.Text      `json:"title"`
	Count     int64            `json:"count"`
	FirstSeen time.Time        `json:"first_seen"`
	LastSeen  time.Time        `json:"last_seen"`
	Remedy    redact.Text      `json:"remedy"`
	Command   redact.Text      `json:"command"`
}

// Analysis is a model's checked answer.
type Analysis struct {
	Cause    redact.Text `json:"cause"`
	NextStep redact.Text `json:"next_step"`
	// Confidence is low, medium or high.
	Confidence string  `json:"confidence"`
	Quotes     []Quote `json:"quotes"`
	// Harmless is the model's opinion that nothing needs doing. It never hides, mutes or downgrades the finding.
	Harmless bool `json:"harmless"`
	// Model names the model that answered.
	Model redact.Text `json:"model"`
}

// Quote is text that stood in the evidence that it cites.
type Quote struct {
	// Evidence is an id such as "e1" in the finding's own evidence, or "before e1" or "after e1" for a line next to it.
	// With " of " and a short id after it, it is of another finding in the incident. It may also be "session step",
	// "source", "commit" or "log search".
	Evidence string      `json:"evidence"`
	Text     redact.Text `json:"text"`
}

// Model says what the last cycle asked of the model.
type Model struct {
	// Name is empty when the model is off.
	Name redact.Text `json:"name"`
	// Calls counts requests, retries included.
	Calls int `json:"calls"`
	// Tokens is the sum of PromptTokens and AnswerTokens. What the server does not report is estimated.
	Tokens       int64 `json:"tokens"`
	PromptTokens int64 `json:"prompt_tokens"`
	AnswerTokens int64 `json:"answer_tokens"`
	// Cost is what the tokens cost at the configured prices, in their currency. It is 0 with no prices.
	Cost float64 `json:"cost"`
	// Error is why an explanation is missing, or empty.
	Error redact.Text `json:"error"`
	// Prompts is what a dry run would have sent. The key is absent from other reports.
	Prompts []Prompt `json:"prompts,omitempty"`
}

// AddCost adds the calls, tokens and cost of other.
func (m *Model) AddCost(other Model) {
	m.Calls, m.Tokens, m.Cost = m.Calls+other.Calls, m.Tokens+other.Tokens, m.Cost+other.Cost
	m.PromptTokens, m.AnswerTokens = m.PromptTokens+other.PromptTokens, m.AnswerTokens+other.AnswerTokens
}

// Prompt is the exact text of one request.
type Prompt struct {
	Finding string      `json:"finding"`
	System  redact.Text `json:"system"`
	User    redact.Text `json:"user"`
}
