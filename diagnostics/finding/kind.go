package finding

import "strings"

// Kind names a sort of fault. A new kind is a constant and a row in this file.
type Kind string

// The kinds of finding.
const (
	SessionStalled        Kind = "session.stalled"
	SessionDied           Kind = "session.died"
	SessionToolLost       Kind = "session.tool-lost"
	SessionWedged         Kind = "session.wedged"
	SessionAPIFailure     Kind = "session.api-failure"
	SessionLoop           Kind = "session.loop"
	SessionRunaway        Kind = "session.runaway"
	SessionEmptyReply     Kind = "session.empty-reply"
	SessionCompactionLoop Kind = "session.compaction-loop"
	SessionCacheCollapse  Kind = "session.cache-collapse"
	SessionTwoWriters     Kind = "session.two-writers"
	SessionFriction       Kind = "session.friction"
	SessionCheckpointDue  Kind = "session.checkpoint-due"

	TranscriptDamaged     Kind = "transcript.damaged"
	TranscriptOversized   Kind = "transcript.oversized"
	TranscriptBrokenChain Kind = "transcript.broken-chain"
	TranscriptDeadStream  Kind = "transcript.dead-stream"
	TranscriptSecret      Kind = "transcript.secret"
	TranscriptStaleLock   Kind = "transcript.stale-lock"

	HostWatchdogKill        Kind = "host.watchdog-kill"
	HostPrematureCompletion Kind = "host.premature-completion"
	HostReconnectStorm      Kind = "host.reconnect-storm"
	HostError               Kind = "host.error"
	HostPhantomSession      Kind = "host.phantom-session"
	HostHistoryGap          Kind = "host.history-gap"

	Crash     Kind = "crash"
	LogError  Kind = "log.error"
	LogRule   Kind = "log.rule"
	LogSpike  Kind = "log.spike"
	LogFlood  Kind = "log.flood"
	LogSilent Kind = "log.silent"
	ProbeLeak Kind = "probe.leak"
	ProbeDown Kind = "probe.down"

	SourceLost  Kind = "source.lost"
	FleetSilent Kind = "fleet.silent"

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
	{SessionLoop, "LOOP", PerSession | HandedOver},
	{SessionRunaway, "RUNAWAY", Lasting | PerSession | HandedOver},
	{SessionEmptyReply, "NO REPLY", Lasting | PerSession | HandedOver | Resumable},
	{SessionCompactionLoop, "COMPACTING", Lasting | PerSession | HandedOver},
	{SessionCacheCollapse, "CACHE MISS", Lasting | PerSession},
	{SessionTwoWriters, "2 WRITERS", PerSession | HandedOver},
	{SessionFriction, "REPEATS", Lasting | Chronic},
	{SessionCheckpointDue, "HAND OVER", Lasting | PerSession},

	{TranscriptDamaged, "DAMAGED", HandedOver},
	{TranscriptOversized, "TOO BIG", Lasting | Chronic},
	{TranscriptBrokenChain, "CUT OFF", HandedOver},
	{TranscriptDeadStream, "NOT SAVED", Lasting | PerSession},
	{TranscriptSecret, "SECRET", Chronic},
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
