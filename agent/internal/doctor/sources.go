package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// readTimeout bounds the trial cycle. What it leaves unread is reported.
	readTimeout = time.Minute
	// maxAlike sources with the same result are listed one by one. More are counted.
	maxAlike = 5
)

// outcome is what may be the same for many sources.
type outcome struct {
	status       Status
	detail, mend string
}

func (e *exam) sources(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	rep, err := e.DryRun(ctx)
	if err != nil {
		e.note(State, "trial cycle", Failed, err.Error(), "Run `snagwatch scan --dry-run` to try it alone.")
		return
	}
	defer e.hooks(rep.Sessions)
	if len(rep.Sources) == 0 {
		e.note(Source, "", Warning, "there is nothing to read in "+cmp.Or(redact.Join(rep.Searched, ", ").String(), "any place"),
			"Name your logs in paths under [sources], or the agents' home folder with --home DIR.")
		return
	}
	alike := map[outcome][]string{}
	for _, source := range rep.Sources {
		if source.Error.IsZero() && e.denied(source.Path.String()) {
			source.Error = redact.Const("permission denied")
		}
		o := outcomeOf(source, rep.Findings)
		alike[o] = append(alike[o], source.Path.String())
	}
	for _, o := range slices.SortedFunc(maps.Keys(alike), func(a, b outcome) int { return cmp.Compare(alike[a][0], alike[b][0]) }) {
		names := alike[o]
		if len(names) > maxAlike && o.status != Failed {
			names = []string{names[0] + " and " + english.Plural(len(names)-1, "other", "")}
		}
		for _, name := range names {
			e.note(Source, name, o.status, o.detail, o.mend)
		}
	}
}

// denied catches a file that the cycle had no need to open, being old or unchanged. A path that redaction has changed
// in more than its home folder names nothing, and passes.
func (e *exam) denied(path string) bool {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(cmp.Or(e.Home, config.Home(e.Getenv)), rest)
	}
	_, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path) && !mayRead(path)
}

func outcomeOf(source diagnostics.Reading, findings []report.Finding) outcome {
	if !source.Error.IsZero() {
		return outcome{Failed, source.Error.String(), "Correct it or let this user read it, or take it out of the config; exclude under [sources] leaves a file out."}
	}
	var remarks []string
	for _, skip := range source.Skipped {
		remarks = append(remarks, skip.Reason.String())
	}
	for _, note := range source.Notes {
		remarks = append(remarks, note.String())
	}
	switch {
	case source.Format == "probe":
		return probeOutcome(source, findings)
	case source.Format != "":
		return outcome{OK, strings.Join(append([]string{"read as " + source.Format}, remarks...), "; "), ""}
	case len(remarks) == 0:
		return outcome{OK, "empty so far", ""}
	case slices.ContainsFunc(source.Skipped, func(skip diagnostics.Skip) bool { return skip.Bytes > 0 }):
		return outcome{Skipped, strings.Join(remarks, "; "), ""}
	}
	return outcome{Warning, strings.Join(remarks, "; "), "If there should be something to read, correct the path or glob in the config."}
}

// probeOutcome only warns of a probe that fails, since it may be right.
func probeOutcome(source diagnostics.Reading, findings []report.Finding) outcome {
	for _, f := range findings {
		if f.Kind == finding.ProbeDown && slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool { return e.Path == source.Path }) {
			return outcome{Warning, fmt.Sprint(f.Title), "Start what it probes, or correct its [[probe]] in the config."}
		}
	}
	return outcome{OK, "tried, and no open finding says that it is down", ""}
}
