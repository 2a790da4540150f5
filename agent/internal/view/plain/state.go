package plain

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// State is the JSON of state info and state check. The path is as the user gave it, so that a script can use it.
type State struct {
	Path    string       `json:"path"`
	Bytes   int64        `json:"bytes"`
	Entries []stateEntry `json:"entries"`
	// Fleet is absent for a folder that is in none.
	Fleet *stateFleet `json:"fleet,omitempty"`
}

// stateFleet is the fleet that the folder last reported to, and under which name.
type stateFleet struct {
	URL  redact.Text `json:"url"`
	Host string      `json:"host"`
}

type stateEntry struct {
	Name    string      `json:"name"`
	Bytes   int64       `json:"bytes"`
	Version int         `json:"version"`
	Latest  int         `json:"latest_version"`
	Problem redact.Text `json:"problem"`
}

// StateOf sums up the entries of a state folder.
func StateOf(ctx context.Context, dir string, entries []state.Entry, r *redact.Redactor) State {
	info := State{Path: dir, Entries: []stateEntry{}}
	for _, e := range entries {
		entry := stateEntry{Name: e.Name, Bytes: e.Bytes, Version: e.Version, Latest: e.Latest}
		if e.Problem != nil {
			entry.Problem = r.Text(e.Problem.Error()).OneLine()
		}
		info.Entries = append(info.Entries, entry)
		info.Bytes += e.Bytes
	}
	// A store that cannot be read has its problem above.
	if m, err := state.MembershipIn(ctx, dir, r); err == nil && m.Fleet != "" {
		info.Fleet = &stateFleet{m.Address, m.Name}
	}
	return info
}

// Text lists the entries. If the inspection was thorough, it says which databases have no damage.
func (info State) Text(thorough bool) string {
	lines := []string{fmt.Sprintf("%s  %s", info.Path, humanize.IBytes(uint64(info.Bytes)))}
	if len(info.Entries) == 0 {
		lines = append(lines, "  Nothing is saved here yet.")
	}
	for _, e := range info.Entries {
		var remark string
		switch {
		case !e.Problem.IsZero():
			remark = "CANNOT BE USED: " + e.Problem.String()
		case e.Version < e.Latest:
			remark = fmt.Sprintf("schema %d, which becomes %d when it is next opened", e.Version, e.Latest)
		case e.Version > 0:
			remark = fmt.Sprintf("schema %d", e.Version)
		}
		if thorough && e.Version > 0 {
			remark += "; no damage found"
		}
		lines = append(lines, strings.TrimRight(fmt.Sprintf("  %-13s %8s  %s", e.Name, humanize.IBytes(uint64(e.Bytes)), remark), " "))
	}
	if f := info.Fleet; f != nil {
		lines = append(lines, fmt.Sprintf("It is host %s of the fleet at %s, which holds its decisions and fixes.", f.Host, f.URL))
	}
	return strings.Join(lines, "\n")
}
