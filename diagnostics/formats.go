package diagnostics

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/claude"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/codex"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/gemini"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/opencode"
)

// formats lists the agents. A new one is a new reader and a line here.
var formats = []*transcript.Format{
	&copilot.Format,
	&codex.Format,
	&claude.Format,
	&gemini.Format,
	&opencode.Format,
}
