package excerpt

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

const (
	// A search covers from searchBefore a fault until searchAfter it, in the last searchWindow bytes of that stretch.
	searchBefore = 6 * time.Hour
	searchAfter  = 2 * time.Minute
	searchWindow = 1 << 20
	// maxSearchedLogs are read, and maxMatches lines are returned.
	maxSearchedLogs = 32
	maxMatches      = 200
	// probeBytes are read at each step of the search for a time.
	probeBytes = 16 << 10
)

// Matches is what a search of the logs found.
type Matches struct {
	// Lines are the matches nearest in time to the fault, oldest first, out of Count.
	Lines []ContextLine
	Count int
	// Searched counts the logs that were read, and Skipped those that were too many or could not be.
	Searched, Skipped int
}

// LogFiles returns the keys of the saved sources that are log files.
func LogFiles(settings source.Settings, saved []source.Saved) []string {
	var keys []string
	for _, state := range saved {
		src := &source.Source{Saved: state}
		if stored.Decode(src, settings.Redactor) == nil && logfile.Of(src) != nil && logfile.Is(src) {
			keys = append(keys, state.Source)
		}
	}
	return keys
}

// SearchLogs finds the lines that hold a text, in any case, round the time of a fault's line. With no text it finds
// the warnings and errors. It opens only the given logs, and matches their lines as redacted.
func SearchLogs(ctx context.Context, settings source.Settings, own finding.Evidence, logs []string, text string) Matches {
	config := scan.New(settings, nil, scan.DefaultLimits).Config
	text = strings.ToLower(text)
	var m Matches
	for _, path := range logs {
		info, err := tail.Stat(path)
		if config.Policy.Ignores(path) || err == nil && info.ModTime().Before(own.Time.Add(-searchBefore)) {
			continue
		}
		if err != nil || m.Searched == maxSearchedLogs || ctx.Err() != nil {
			m.Skipped++
			continue
		}
		lines, err := linesNear(config, path, info.Size(), own)
		if err != nil {
			m.Skipped++
			continue
		}
		m.Searched++
		for _, line := range lines {
			if (text != "" || line.Trouble) && strings.Contains(strings.ToLower(line.Text.String()), text) {
				m.Lines = append(m.Lines, line)
			}
		}
	}
	m.Count = len(m.Lines)
	slices.SortStableFunc(m.Lines, func(a, b ContextLine) int { return a.Time.Compare(b.Time) })
	m.Lines = m.Lines[max(m.Count-maxMatches, 0):]
	return m
}

// linesNear returns a log's lines round the time of own. Where there are no times to go by, they are those before own
// in its log, and the last ones in any other.
func linesNear(config *source.Config, path string, size int64, own finding.Evidence) ([]ContextLine, error) {
	latest, end := own.Time.Add(searchAfter), size
	if !own.Time.IsZero() {
		step := sort.Search(int(size/probeBytes), func(i int) bool {
			lines, _ := parseBetween(config, path, int64(i)*probeBytes, int64(i+1)*probeBytes, own) // the read below meets the same error
			dated := slices.IndexFunc(lines, func(line logLine) bool { return !line.Time.IsZero() })
			return dated >= 0 && lines[dated].Time.After(latest)
		})
		end = int64(step+1) * probeBytes
	} else if config.Redactor.Text(path) == own.Path {
		end = own.Offset + probeBytes
	}
	lines, err := parseBetween(config, path, end-searchWindow-keyMargin, end, own)
	if err == nil {
		err = redactTogether(config.Redactor, lines)
	}
	if err != nil {
		return nil, err
	}
	var near []ContextLine
	var at time.Time
	for _, line := range lines {
		if !line.Time.IsZero() {
			at = line.Time
		}
		line.Time = at
		inTime := own.Time.IsZero() || at.IsZero() || !at.After(latest) && !at.Before(own.Time.Add(-searchBefore))
		if inTime && line.Offset >= end-searchWindow && !logfile.IsOwnLine([]byte(line.raw)) {
			near = append(near, line.ContextLine)
		}
	}
	return near, nil
}
