package finding

import "strings"

// Kind names a sort of fault. docs/findings.md gives each kind's rule and key.
type Kind string

// AboutSession reports whether a fault of this kind is mended in each session that has it. Friction is mended once, for
// all of them.
func (k Kind) AboutSession() bool {
	return strings.HasPrefix(string(k), "session.") && k != SessionFriction || k == TranscriptDeadStream
}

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
