package prompts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxRanked is how many findings the model chooses among, and maxPriorities how many of its choices are kept.
	maxRanked, maxPriorities = 20, 3
	maxWhyBytes              = 400
)

var (
	prioritiesForm = mustForm("priorities")
	// faultName matches what a reader would take for a finding's id: the prompt's, or a report's.
	faultName = lazy.MustCompile(`\b(f\d+|[0-9a-f]{8,32})\b`)
)

// OpenFault is a finding to rank. Cause is its explanation, if it has one.
type OpenFault struct {
	Finding       finding.Finding
	Status, Cause redact.Text
}

// Ranking is the prompt that asks what to fix first.
type Ranking struct {
	Prompt
	redactor *redact.Redactor
	ids      []string
	data     redact.Text
}

// Priority is a reason to fix early the fault with the index Fault.
type Priority struct {
	Fault int         `json:"fault"`
	Why   redact.Text `json:"why"`
}

// Rank words a prompt within the style's budget, about as many of the first faults as fit.
func Rank(r *redact.Redactor, faults []OpenFault, style Style) (*Ranking, error) {
	err := errors.New("no finding is open")
	for shown := min(len(faults), maxRanked); shown > 0; shown-- {
		ranking, view := &Ranking{redactor: r}, frame{Language: style.Language}
		var lines []redact.Text
		for i, fault := range faults[:shown] {
			f := fault.Finding
			facts := redact.Join([]redact.Text{r.Text(f.Severity.String() + " " + string(f.Kind)), fault.Status, history(f)}, ", ")
			about := redact.Join([]redact.Text{f.Title.OneLine().Clip(maxLabelBytes), fault.Cause.OneLine().Clip(maxLabelBytes)}, ". Likely cause: ")
			lines, ranking.ids = append(lines, redact.Sprintf("f%d (%s): %s", i+1, facts, about)), append(ranking.ids, fmt.Sprint("f", i+1))
		}
		if shown < len(faults) {
			view.LeftOut = fmt.Sprint(len(faults)-shown, " lesser faults")
		}
		ranking.data = redact.Join(lines, "\n")
		if ranking.Prompt, err = prioritiesForm.fill(r, view, ranking.data, ranking.ids, nil); err != nil {
			return nil, err
		}
		if ranking.Tokens() <= style.Budget {
			return ranking, nil
		}
		err = overBudget(style.Budget, ranking.Prompt)
	}
	return nil, err
}

// Check returns the model's choices, or the reason to drop them all. It may name only what it was shown.
func (k *Ranking) Check(content string) ([]Priority, error) {
	var got struct {
		First []struct {
			Fault string `json:"fault"`
			Why   string `json:"why"`
		} `json:"first"`
	}
	if err := decode(content, &got); err != nil {
		return nil, err
	}
	if len(got.First) == 0 {
		return nil, errors.New("it names no finding")
	}
	var priorities []Priority
	for _, choice := range got.First {
		p := Priority{Fault: slices.Index(k.ids, choice.Fault), Why: kept(k.redactor, choice.Why, maxWhyBytes)}
		unknown := func(name string) bool { return !strings.Contains(k.data.String(), name) }
		switch {
		case p.Fault < 0 || slices.ContainsFunc(faultName.FindAllString(p.Why.String(), -1), unknown):
			return nil, errors.New("it names a finding that was not sent")
		case p.Why.IsZero():
			return nil, errors.New("it gives no reason")
		case len(priorities) < maxPriorities && !slices.ContainsFunc(priorities, func(other Priority) bool { return other.Fault == p.Fault }):
			priorities = append(priorities, p)
		}
	}
	return priorities, nil
}
