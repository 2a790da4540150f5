package checkpoint

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	maxDecisions, decisionBytes = 10, 280
	// maxCandidates bounds the sentences from which those are chosen. The weakest and oldest makes room.
	maxCandidates = 40
	// minDecisionWords is the fewest words that can be understood out of their context.
	minDecisionWords = 6
)

type speaker uint8

const (
	byUser speaker = iota
	byAgent
	bySummary
)

var speakers = [...]redact.Text{redact.Const("User"), redact.Const("Agent"), redact.Const("Compaction summary")}

var (
	choices = []string{
		" decided ", " decision:", " chose ", " opted ", " settled on ", " going with ", " went with ", " i'll go with ", " by design", " deliberately ",
		" intentionally ", " on purpose", " trade-off", " tradeoff", " ruled out ", " we rejected ", " source of truth", " the right approach",
		" the cleanest ", " the simplest fix", " the simplest approach", " i kept ", " i left ",
	}
	contrasts = []string{" instead of ", " rather than ", " in favor of ", " in favour of "}
	reasons   = []string{" because ", " since ", " so that ", " to avoid ", " which avoids ", ", so "}
	// adoptions tell a way that was taken from a fault that is described, as in "it returns 0 instead of 1".
	adoptions = []string{" use ", " uses ", " now ", " keep", " kept ", " switched ", " i'll ", " we'll ", " i'm ", " should ", " moved ", " made "}
	rules     = []string{
		" do not ", " don't use ", " don't add ", " don't change ", " don't touch ", " don't want ", " don't need ", " dont ", " never ", " must ",
		" always ", " prefer ", " should not ", " shouldn't ", " let's use ", " lets use ", " let's keep ", " let's go with ", " let's not ",
		" no need ", " instead ", " stick to ", " stick with ", " only use ", " we should ", " avoid ",
	}
	decisionHeadings = []string{"decision", "constraint", "trade-off", "tradeoff", "rationale", "design choice", "rejected", "non-goal"}
	// narration is about how the agent goes about its work, not about what it builds.
	narration = []string{
		" let me ", " i'll check", " i'm checking", " i'm reading", " i'll read", " i'll look", " i'm going to ", " guess", " assuming ",
		" i'm running", " i'm rerunning", " i'm doing ", " i'm inspecting", " i'm looking", " i'm tracing", " assertion ", " user asked ",
	}

	agentCues = slices.Concat(choices, contrasts, decisionHeadings)
)

// decisions keeps the sentences that most look like a choice, a constraint or a rejected way, oldest first.
type decisions struct{ recent[decision] }

type decision struct {
	text   string
	by     speaker
	weight int
}

// mayDecide spares most replies from being redacted and split.
func mayDecide(reply string) bool { return says(reply, agentCues) }

func weigh(s statement, by speaker) int {
	if s.title || s.row || strings.HasSuffix(s.text, "?") || strings.HasSuffix(s.text, ":") || len(words(s.text)) < minDecisionWords ||
		by != byUser && (s.text[0] == '"' || says(s.text, narration) || says(s.text, offers)) {
		return 0
	}
	weight := 0
	for _, cue := range []struct {
		holds  bool
		weight int
	}{
		{says(s.heading, decisionHeadings), 4},
		{says(s.text, choices), 3},
		{by != byAgent && says(s.text, rules), 3},
		{says(s.text, contrasts) && (by != byAgent || says(s.text, adoptions)), 2},
	} {
		if cue.holds {
			weight += cue.weight
		}
	}
	if weight > 0 && says(s.text, reasons) {
		weight++
	}
	return weight
}

func (d *decisions) gather(said []statement, by speaker) {
	for _, s := range said {
		weight := weigh(s, by)
		if weight == 0 {
			continue
		}
		text := strings.Clone(s.text)
		if len(text) > 2*decisionBytes { // pasted output, more likely than a sentence
			continue
		}
		d.remove(func(earlier decision) bool { return alike(earlier.text, text) })
		d.entries = append(d.entries, decision{text, by, weight})
		d.keep(maxCandidates)
	}
}

func (d *decisions) keep(limit int) {
	for len(d.entries) > limit {
		weakest := slices.MinFunc(d.entries, func(a, b decision) int { return a.weight - b.weight })
		i := slices.Index(d.entries, weakest)
		d.entries, d.dropped = slices.Delete(d.entries, i, i+1), d.dropped+1
	}
}

// section gives up first the sentences that the goal already holds.
func (d *decisions) section(s scribe, goal string) Section {
	for i, entry := range d.entries {
		if strings.Contains(goal, entry.text) {
			d.entries[i].weight = 0
		}
	}
	d.keep(maxDecisions)
	section := Section{LeftOut: d.dropped}
	for _, entry := range d.entries {
		section.add(redact.Sprintf("%s: %s", speakers[entry.by], s.line(entry.text, decisionBytes)))
	}
	return section
}
