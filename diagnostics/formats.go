package diagnostics

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/claude"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
)

// formats lists the agents. A new one is a new reader and a line here.
var formats = []*transcript.Format{
	&copilot.Format,
	&claude.Format,
}
