package finding

// Kind names a sort of fault. docs/findings.md gives each kind's rule and key.
type Kind string

// The kinds of finding.
const (
	SessionStalled  Kind = "session.stalled"
	SessionDied     Kind = "session.died"
	SessionToolLost Kind = "session.tool-lost"

	TranscriptDeadStream Kind = "transcript.dead-stream"

	HostWatchdogKill        Kind = "host.watchdog-kill"
	HostPrematureCompletion Kind = "host.premature-completion"
	HostReconnectStorm      Kind = "host.reconnect-storm"
	HostError               Kind = "host.error"
	HostPhantomSession      Kind = "host.phantom-session"
	HostHistoryGap          Kind = "host.history-gap"

	Crash     Kind = "crash"
	LogError  Kind = "log.error"
	ProbeDown Kind = "probe.down"
)
