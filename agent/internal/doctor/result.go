package doctor

import (
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
)

// Result is all the checks of one exam, as doctor's JSON has them.
type Result struct {
	Schema int     `json:"schema"`
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// Text returns the check as doctor prints it, with its last line's end.
func (c Check) Text() string {
	const indent = "\n                    "
	status, said := string(c.Status), c.Detail.String()
	if c.Status == Failed || c.Status == Warning {
		status = strings.ToUpper(status)
	}
	if !c.Name.IsZero() && !strings.HasPrefix(said, c.Name.String()) {
		said = c.Name.String() + ": " + said
	}
	if !c.Mend.IsZero() {
		said += "\n" + c.Mend.String()
	}
	return fmt.Sprintf("%-8s %-10s %s\n", status, c.Area, strings.ReplaceAll(said, "\n", indent))
}

// Err returns the error that gives the exit code, or nil if no check failed.
func (r Result) Err() error {
	failed, sources := 0, 0
	for _, c := range r.Checks {
		switch {
		case c.Status != Failed:
			continue
		case c.Area == Config:
			return config.ErrInvalid
		case c.Area == Source:
			sources++
		}
		failed++
	}
	switch failed {
	case 0:
		return nil
	case sources:
		return exit.Unreadable(sources)
	}
	return fmt.Errorf("%d of the checks failed", failed)
}
