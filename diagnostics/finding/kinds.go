package finding

// Kinds returns every kind of finding.
func Kinds() []Kind {
	return []Kind{
		SessionStalled, SessionDied, SessionToolLost, SessionWedged, SessionAPIFailure, SessionLoop, SessionRunaway,
		SessionEmptyReply, SessionCompactionLoop, SessionCacheCollapse, SessionTwoWriters, SessionFriction, SessionCheckpointDue,
		TranscriptDamaged, TranscriptOversized, TranscriptBrokenChain, TranscriptDeadStream, TranscriptSecret, TranscriptStaleLock,
		HostWatchdogKill, HostPrematureCompletion, HostReconnectStorm, HostError, HostPhantomSession, HostHistoryGap,
		Crash, LogError, LogRule, LogSpike, LogFlood, LogSilent, ProbeLeak, ProbeDown, SourceLost, FleetSilent, ModelObservation,
	}
}
