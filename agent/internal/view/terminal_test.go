package view

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"
	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	escapeCode  = regexp.MustCompile("\x1b\\[[0-9;]*m")
	commandLine = regexp.MustCompile(`(?m)^ *> (.*)$`)
	screens     = []screen{(*View).Report, firstFinding, allSessions, firstSession}
)

func commandsIn(text string) (commands []string) {
	for _, match := range commandLine.FindAllStringSubmatch(text, -1) {
		commands = append(commands, match[1])
	}
	return commands
}

func TestTextFitsAndCommandsStayWhole(t *testing.T) {
	t.Parallel()
	wide := withText(t, redactor(t).Text(strings.Repeat("在庫の更新に失敗しました", 12)+" 👩‍💻 cafe\u0301"))
	wide.Model.Prompts, wide.Branch = nil, report.Branch{}
	// Quoted evidence, paths and commands are left for the terminal to fold.
	exempt := regexp.MustCompile(`^ *[>|:] |^e\d |^(\S+( \S+)? +| *)(In )?\S*[/` + "`" + `]`)
	for _, rep := range []*report.Report{busy(t), load(t, "agents.json"), noisy(t, 50), wide} {
		for _, s := range screens {
			if len(rep.Sessions) == 0 {
				s = (*View).Report
			}
			opt := Options{History: true, State: "/srv/a state folder with a long name"}
			want := commandsIn(written(t, inTerminal(s, render.Terminal{}), rep, opt))
			for _, width := range []int{40, 59, 60, 80, 160} {
				text := written(t, inTerminal(s, render.Terminal{Width: width}), rep, opt)
				assert.Equal(t, want, commandsIn(text))
				for line := range strings.SplitSeq(text, "\n") {
					if !exempt.MatchString(line) {
						assert.LessOrEqual(t, uniseg.StringWidth(line), width, line)
					}
				}
			}
		}
	}
}

func TestColorAddsOnlyCodes(t *testing.T) {
	t.Parallel()
	rep := busy(t)
	for _, s := range screens {
		for _, width := range []int{0, 40} {
			colored := written(t, inTerminal(s, render.Terminal{Width: width, Color: true}), rep, Options{})
			assert.True(t, strings.HasPrefix(colored, "snagwatch: \x1b[1m"), colored)
			assert.Equal(t, written(t, inTerminal(s, render.Terminal{Width: width}), rep, Options{}), escapeCode.ReplaceAllString(colored, ""))
		}
	}
	assert.Contains(t, written(t, inTerminal((*View).Report, render.Terminal{Color: true}), rep, Options{}), "\x1b[1;31m CRASH\x1b[0m")
	assert.NotContains(t, written(t, reportMarkdown, rep, Options{}), "\x1b")
}

func TestEveryFindingEndsWithACommand(t *testing.T) {
	t.Parallel()
	rep := noisy(t, 50)
	text := written(t, reportText, rep, Options{})
	assert.Len(t, commandsIn(text), strings.Count(text, "\n ERROR "))
	assert.Regexp(t, `> snagwatch resolve 00000001\n$`, written(t, findingText, rep, Options{}))
	rep.Findings[0].Status = report.Muted
	assert.Regexp(t, `> snagwatch unmute 00000001\n$`, written(t, findingText, rep, Options{}))
}

func TestTrendStandsBesideAFinding(t *testing.T) {
	t.Parallel()
	rep := noisy(t, 1)
	for step, want := range map[time.Duration]string{time.Hour: "▁·▄█", 24 * time.Hour: "▁···▄··█"} {
		rep.Findings[0].Hours = []finding.Hour{{Start: rep.Now.Add(-3 * step), Count: 1}, {Start: rep.Now.Add(-step), Count: 40}, {Start: rep.Now, Count: 80}}
		assert.Regexp(t, "fault 1! +"+want+"  60m ago\n", written(t, reportText, rep, Options{}))
	}
}

func TestSkippedCommandsAndProbesAreNotFiles(t *testing.T) {
	t.Parallel()
	rep, late := noisy(t, 0), []diagnostics.Skip{{Reason: redact.Const("too late")}}
	rep.Sources = []diagnostics.Reading{{Path: redact.Const("command:journal"), Skipped: late}, {Path: redact.Const("probe:web"), Skipped: late}}
	assert.Contains(t, written(t, reportText, rep, Options{}), "2 sources: too late")
}

func TestAFilteredReportCallsNothingFine(t *testing.T) {
	t.Parallel()
	rep := load(t, "agents.json")
	assert.Contains(t, written(t, reportText, rep, Options{}), "\nFINE ")
	rep.Findings, rep.Filtered = nil, &report.Filtered{Flags: redact.Const("--kind crash"), Findings: 9}
	text := written(t, reportText, rep, Options{})
	assert.Regexp(t, `^snagwatch: no finding matches\..* 9 findings filtered out\.`, text)
	assert.NotRegexp(t, `\d (sessions? )?(working|idle)`, text)
}
