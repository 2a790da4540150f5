package finding

import "strings"

// Kind names a sort of fault. A new kind is a documented constant and a row in this file.
type Kind string

// The kinds of finding. Each comment is written for users, because docs/reference/kinds.md is generated from it.
const (
	// SessionStalled is a warning that a session has work open, waits for no approval, and has not moved for 30 waking
	// minutes, sub-agents included. After 24 hours it is info, unless the process is known to be alive. If the agent
	// does not record approvals, the title says "may be waiting for you" and the label is WAITING?.
	SessionStalled Kind = "session.stalled"

	// SessionDied is a warning that a session has work open, nobody aborted it, and its lock or pid file shows that its
	// process is gone.
	SessionDied Kind = "session.died"

	// SessionToolLost is a warning that a call's real result never came across a resume, a new turn or a shutdown. A
	// call that was aborted, compacted away or that the model went on without is not lost.
	SessionToolLost Kind = "session.tool-lost"

	// SessionWedged is critical. The same error, of a sort that retrying cannot cure, has answered two prompts, with no
	// reply between or since.
	SessionWedged Kind = "session.wedged"

	// SessionAPIFailure is a warning that a turn ended on a provider's error and no reply has come since, or that
	// retries have gone on for 10 minutes. The remedy tells an overload from a rate limit and from an unpaid bill.
	// A usage limit that says when it resets is `session.quota` until then, and afterwards this is info.
	SessionAPIFailure Kind = "session.api-failure"

	// SessionQuota is a warning that 90% of an account's usage limit is used, which only Codex records, or that a limit
	// which says when it resets has stopped a session. It is one finding for the account's window, names the sessions
	// that were stopped, and ends at the reset.
	SessionQuota Kind = "session.quota"

	// SessionLoop is a warning that equal calls got equal results 4 times if they failed or 5 times otherwise, alone or
	// in a cycle of up to 5 calls. Polling is allowed 100 calls or an hour, and a person's prompt starts the count
	// again. It also covers a reply that keeps repeating its own words, and a loop that the agent itself reports.
	SessionLoop Kind = "session.loop"

	// SessionRunaway is critical. Five automatic prompts in a row brought no tool work. Or one prompt got 5 answers in
	// a row that are empty or alike, 15 that call nothing, or 40 with only bookkeeping calls.
	SessionRunaway Kind = "session.runaway"

	// SessionEmptyReply is a warning that a person's prompt got no text, call, error or abort, or that its turn ended
	// on thinking alone. Claude Code may write the text later, and is given 2 minutes for that.
	SessionEmptyReply Kind = "session.empty-reply"

	// SessionCompactionLoop is a warning that a session was compacted automatically 3 times in 10 minutes or 5 times in
	// 30, or that 3 compactions in a row failed.
	SessionCompactionLoop Kind = "session.compaction-loop"

	// SessionCacheCollapse is a warning that 3 requests in a row, within 5 minutes of each other, rewrote at least half
	// of the prompt cache with no compaction, resume or change of model.
	SessionCacheCollapse Kind = "session.cache-collapse"

	// SessionTwoWriters is a warning that two processes wrote one session at once.
	SessionTwoWriters Kind = "session.two-writers"

	// SessionFriction is a warning that 3 sessions of one project met the same missing script, make target, flag, file,
	// module, command or permission within 14 days. What the machine lacks is counted across projects. It keeps what
	// worked instead, and the calls, tokens and time that were lost. It also covers a command that you keep refusing for one reason.
	SessionFriction Kind = "session.friction"

	// SessionSetup is a warning that a hook or an MCP server has kept failing in the last 4 days, or that 3 sessions
	// asked for the same unknown skill or command within 14 days. The remedy names the setting.
	SessionSetup Kind = "session.setup"

	// SessionWaste is info. Today and in the 7 days before, a fifth of a project's tokens went on requests with over 200,000 tokens
	// of context, or a quarter of its uncached input on writing a cache again that had expired.
	SessionWaste Kind = "session.waste"

	// SessionCheckpointDue is info. A live session's health says that it should hand over to a fresh one.
	SessionCheckpointDue Kind = "session.checkpoint-due"

	// TranscriptDamaged is a warning that a transcript holds zero bytes, a torn, joined, split or broken record, or a
	// raw U+2028 or U+2029 in a Copilot file. The other rules run on what can be salvaged.
	TranscriptDamaged Kind = "transcript.damaged"

	// TranscriptOversized is a warning that a transcript has reached 100 MB, or one line 10 MB. For Copilot it is
	// critical from 450 MB.
	TranscriptOversized Kind = "transcript.oversized"

	// TranscriptBrokenChain is a warning that a missing parent record cuts messages off from a resume in Claude Code.
	TranscriptBrokenChain Kind = "transcript.broken-chain"

	// TranscriptDeadStream is critical. PolyPilot shows a session's replies, but they no longer reach its transcript.
	// Its log or database has an answered turn that was sent over 5 seconds after the transcript's last.
	TranscriptDeadStream Kind = "transcript.dead-stream"

	// TranscriptSecret is a warning that a transcript stores a credential that looks live. The value is never shown.
	TranscriptSecret Kind = "transcript.secret"

	// TranscriptStaleLock is info. A lock's process is gone, and no work was open.
	TranscriptStaleLock Kind = "transcript.stale-lock"

	// HostWatchdogKill is a warning that PolyPilot's watchdog ended a turn. Each cause is one finding: the server, an
	// overrun, a silent tool or silence.
	HostWatchdogKill Kind = "host.watchdog-kill"

	// HostPrematureCompletion is a warning that PolyPilot had to reopen a turn that it had completed, or that its idle
	// fallback fired 3 times in an hour.
	HostPrematureCompletion Kind = "host.premature-completion"

	// HostReconnectStorm is a warning that one of PolyPilot's sessions reconnected 3 times in 10 minutes, or that a
	// reconnect failed.
	HostReconnectStorm Kind = "host.reconnect-storm"

	// HostError is a warning about any other line of PolyPilot's log that says that work failed or was cut off. An
	// anomaly that the app handled is info once it comes 10 times in an hour.
	HostError Kind = "host.error"

	// HostPhantomSession is a warning that PolyPilot lists a duplicate session, whose name ends in "(previous)" or
	// "(resumed)".
	HostPhantomSession Kind = "host.phantom-session"

	// HostHistoryGap is critical. A transcript has 2 answered prompts after the session's last row in PolyPilot's
	// database.
	HostHistoryGap Kind = "host.history-gap"

	// Crash is a stack trace or a fatal signal. It is critical if the program ended, and a warning if it carried on.
	Crash Kind = "crash"

	// LogError is a warning about the lines of level error or worse that share a template. A fatal line is critical,
	// unless it ends only one session or request, as in PostgreSQL and Rails.
	LogError Kind = "log.error"

	// LogRule counts the lines that match a rule in the config, and has that rule's severity.
	LogRule Kind = "log.rule"

	// LogSpike is a warning that a log had at least 20 error lines in 10 minutes, and ten times its baseline.
	LogSpike Kind = "log.spike"

	// LogFlood is a warning that a log grew by at least 20 MB in 10 minutes, and ten times its baseline.
	LogFlood Kind = "log.flood"

	// LogSilent is a warning that a log has said nothing for its `silent_after`. Without that setting, the log must
	// have grown for two days with no pause over 10 minutes, and now be silent for 30 waking minutes and six times its
	// longest pause.
	LogSilent Kind = "log.silent"

	// ProbeLeak is a warning that a probed process's memory or descriptors have climbed steadily for at least 4 hours
	// and 24 cycles: by a fifth, and by 32 MiB or 50 descriptors.
	ProbeLeak Kind = "probe.leak"

	// ProbeDown is critical. A probe, or the port in PolyPilot's `server.pid`, failed three tries in a row.
	ProbeDown Kind = "probe.down"

	// SourceLost is a warning that a source that was being read is gone or unreadable in two cycles running. A
	// rotation, or a transcript that its agent deleted, is no loss.
	SourceLost Kind = "source.lost"

	// FleetSilent is a warning that a fleet's host that should always be there has stopped reporting.
	FleetSilent Kind = "fleet.silent"

	// ModelObservation is info. A model's review picked out a new warning in a log, or a session's odd ending, that no
	// rule covers.
	ModelObservation Kind = "model.observation"
)

// Trait is a set of things that hold for every finding of a kind.
type Trait uint16

// The traits that a kind may have.
const (
	// Lasting marks a [Condition], which is true for a while and resolves when it ends. Any other finding is an event.
	Lasting Trait = 1 << iota
	// PerSession is mended in each session that has it, so reports list it under those sessions.
	PerSession
	// HandedOver is mentioned in a checkpoint, because a fresh session should know of it.
	HandedOver
	// Resumable does not come back when its session is resumed.
	Resumable
	// InLog is found in an ordinary program's log.
	InLog
	// InPolyPilot is a fault of that app.
	InPolyPilot
	// Fixable comes from what a program itself wrote, so the fix lane may look for it in the repository.
	Fixable
	// Outage takes other things down with it, so it may head an incident.
	Outage
	// Chronic has no moment at which it happened, so it joins no incident.
	Chronic
	// Enduring never becomes history, because it is as true when its sessions are over.
	Enduring
	// NothingToExplain is never sent to a model for an explanation.
	NothingToExplain
)

type kindRow struct {
	kind Kind
	// label heads the finding in a report. It has at most 10 characters.
	label  string
	traits Trait
}

var kindTable = []kindRow{
	{SessionStalled, "STALLED", Lasting | PerSession},
	{SessionDied, "DIED", Lasting | PerSession | HandedOver | Resumable},
	{SessionToolLost, "LOST CALL", PerSession | HandedOver | Resumable},
	{SessionWedged, "STUCK", Lasting | PerSession | HandedOver},
	{SessionAPIFailure, "API ERROR", Lasting | PerSession | HandedOver | Resumable},
	{SessionQuota, "LIMIT", Lasting | PerSession | HandedOver | Resumable | NothingToExplain},
	{SessionLoop, "LOOP", PerSession | HandedOver},
	{SessionRunaway, "RUNAWAY", Lasting | PerSession | HandedOver},
	{SessionEmptyReply, "NO REPLY", Lasting | PerSession | HandedOver | Resumable},
	{SessionCompactionLoop, "COMPACTING", Lasting | PerSession | HandedOver},
	{SessionCacheCollapse, "CACHE MISS", Lasting | PerSession},
	{SessionTwoWriters, "2 WRITERS", PerSession | HandedOver},
	{SessionFriction, "REPEATS", Lasting | Chronic | Enduring},
	{SessionSetup, "SETUP", Lasting | Chronic | Enduring},
	{SessionWaste, "WASTE", Lasting | Chronic | Enduring | NothingToExplain},
	{SessionCheckpointDue, "HAND OVER", Lasting | PerSession},

	{TranscriptDamaged, "DAMAGED", HandedOver},
	{TranscriptOversized, "TOO BIG", Lasting | Chronic},
	{TranscriptBrokenChain, "CUT OFF", HandedOver},
	{TranscriptDeadStream, "NOT SAVED", Lasting | PerSession},
	{TranscriptSecret, "SECRET", Chronic | Enduring},
	{TranscriptStaleLock, "STALE LOCK", Lasting},

	{HostWatchdogKill, "KILLED", InPolyPilot},
	{HostPrematureCompletion, "CUT SHORT", InPolyPilot},
	{HostReconnectStorm, "RECONNECTS", InPolyPilot | Outage},
	{HostError, "HOST ERROR", InPolyPilot | Fixable},
	{HostPhantomSession, "DUPLICATE", InPolyPilot | Lasting | Chronic},
	{HostHistoryGap, "DB BEHIND", InPolyPilot | Lasting},

	{Crash, "CRASH", InLog | Fixable | Outage},
	{LogError, "ERROR", InLog | Fixable},
	{LogRule, "YOUR RULE", InLog | Fixable},
	{LogSpike, "ERROR RATE", InLog | Outage},
	{LogFlood, "LOG FLOOD", InLog | Outage},
	{LogSilent, "GONE QUIET", InLog | Lasting | Outage},
	{ProbeLeak, "LEAK", Lasting | Chronic},
	{ProbeDown, "DOWN", Lasting | Outage},

	{SourceLost, "LOST", Lasting | NothingToExplain},
	{FleetSilent, "NO CONTACT", Lasting | NothingToExplain},

	{ModelObservation, "OBSERVED", NothingToExplain},
}

var kindRows = func() map[Kind]kindRow {
	rows := make(map[Kind]kindRow, len(kindTable))
	for _, row := range kindTable {
		rows[row.kind] = row
	}
	return rows
}()

// Kinds returns every kind of finding.
func Kinds() []Kind {
	kinds := make([]Kind, len(kindTable))
	for i, row := range kindTable {
		kinds[i] = row.kind
	}
	return kinds
}

// Is reports whether the kind has any of the traits. A kind that this release does not know has none.
func (k Kind) Is(traits Trait) bool { return kindRows[k].traits&traits != 0 }

// MayBeWaiting opens the title of a stalled session whose agent does not record whether it waits for an approval.
const MayBeWaiting = "No activity, may be waiting for you"

// Label returns the word or two in capitals that head f in a report.
func (f Finding) Label() string {
	if f.Kind == SessionStalled && f.Severity > Info && strings.HasPrefix(f.Title.String(), MayBeWaiting) {
		return "WAITING?"
	}
	if row, known := kindRows[f.Kind]; known {
		return row.label
	}
	name := string(f.Kind) // from a newer release in the fleet
	return strings.ToUpper(strings.ReplaceAll(name[strings.LastIndex(name, ".")+1:], "-", " "))
}
