package detect

// transcript.broken-chain: a message names a parent that is not in the file, which cuts real history off from a resume.
// The agent's reader follows the chain. Key: the agent.
//
// Look-alikes: a first record that points outside the file, a rewind, a compaction, a parent that is written after its
// child, and a file that was read from the middle.

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func brokenChain(m *moment) {
	if m.Type != transcript.ChainBroken || m.thread.Partial {
		return
	}
	id, key := finding.ID(finding.TranscriptBrokenChain, m.format.Agent), m.thread.key(transcript.SafeID(m.ID))
	if m.Count == 0 {
		m.Env.Retract(id, key)
		return
	}
	missing := redact.Sprintf("this message's parent, %s, is not in the file, so a resume would lose %d earlier messages", m.Env.Redactor.Text(transcript.SafeID(m.ID)), m.Count)
	m.Env.Put(key, newFinding(id, finding.TranscriptBrokenChain, m.thread.ID, wording{
		title:   redact.Const("A missing message cuts earlier history off from a resume"),
		remedy:  redact.Const("The text is still in the file. Exit the agent, and resume a repaired copy rather than this session."),
		command: repairCommand(m.Env.Redactor, m.format, &m.thread.Summary, m.Line.Path),
	}, m.Env.Evidence(m.Line, m.Time, missing)))
}
