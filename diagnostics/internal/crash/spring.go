package crash

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	springBanner      state = "banner"      // APPLICATION FAILED TO START
	springDescription state = "description" // Description:
	springAction      state = "action"      // Action:
)

// spring reads the analysis that Spring Boot logs in place of a trace when it cannot start.
var spring = runtime{
	machines: map[string]step{"spring": stepSpring},
	openers: []opener{{clues: []string{"FAILED TO START"}, alone: true, pattern: lazy.MustCompile(`APPLICATION FAILED TO START$`), begin: func(t *trace, r row, _ []string) {
		t.Runtime, t.State, t.Type, t.Fatal = "spring", springBanner, r.name("application failed to start"), true
	}}},
}

func stepSpring(t *trace, r row) bool {
	switch {
	case t.State == springBanner && r.text == "Description:":
		t.State, t.Sure = springDescription, true
	case t.State == springBanner:
		return strings.Trim(r.text, "*") == ""
	case t.State == springDescription && t.Message.IsZero() && r.own:
		t.Message = r.message(r.text)
		t.quote(r)
	case t.State == springDescription && r.text == "Action:":
		t.enter(springAction)
		t.quote(r)
	case t.State == springAction && t.Depth == 0 && r.own:
		t.Depth++
		t.quote(r)
	case t.State == springDescription:
		if t.Gap > 0 || !r.own || t.Lines > maxProse {
			return false
		}
		t.quote(r)
	default:
		return t.State == springAction && t.Gap == 0 && r.own && (r.indent > 0 || r.starts("- "))
	}
	return true
}
