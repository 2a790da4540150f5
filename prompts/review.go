package prompts

import (
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// MaxReviewed is how many oddities one review shows.
	MaxReviewed = 15
	// maxObservations is how many observations of one answer are kept. All are checked.
	maxObservations = 3
	// reviewSteps is how many of a session's last steps a review shows.
	reviewSteps = 4
)

var reviewForm = mustForm("review")

// Oddity is something to review, as the observation that it would become. Steps are its session's, if it has one.
type Oddity struct {
	Finding finding.Finding
	Steps   []diagnostics.ContextLine
}

// Review is the prompt that asks which oddities point to trouble.
type Review struct {
	Prompt
	exhibits
	// Shown is how many of the oddities, from the first, the prompt holds.
	Shown int
}

// Observation is a checked answer about the oddity with the index Oddity.
type Observation struct {
	Oddity int
	Answer Answer
}

// NewReview words a prompt within the style's budget, about as many of the first oddities as fit.
func NewReview(r *redact.Redactor, oddities []Oddity, style Style) (*Review, error) {
	err := errors.New("there is nothing to review")
	for shown := min(len(oddities), MaxReviewed); shown > 0; shown-- {
		d := &evidenceList{redactor: r, labelBytes: min(maxLabelBytes, style.Budget/labelShare)}
		for i, oddity := range oddities[:shown] {
			d.addOddity(i, oddity)
		}
		review, view := &Review{exhibits: exhibits{r, d.pieces}, Shown: shown}, frame{Language: style.Language}
		if shown < len(oddities) {
			view.LeftOut = fmt.Sprint(len(oddities)-shown, " more, for a later review")
		}
		if review.Prompt, err = reviewForm.fill(r, view, review.data(), review.ids(), nil); err != nil {
			return nil, err
		}
		if review.Tokens() <= style.Budget {
			return review, nil
		}
		err = overBudget(style.Budget, review.Prompt)
	}
	return nil, err
}

func (d *evidenceList) addOddity(member int, oddity Oddity) {
	f := oddity.Finding
	own := f.Evidence[0]
	d.start = own.Time
	p := piece{Origin: Origin{member, "e1"}, text: d.unstamped(own).OneLine().Clip(lineBytes)}
	if len(f.Sessions) == 0 {
		p.heading, p.note = redact.Sprintf("New warnings in %s:", d.label(baseName(d.redactor, own.Path))), history(f)
		d.add(p)
		return
	}
	p.heading = redact.Sprintf("%d. %s:", member+1, f.Title)
	steps := slices.DeleteFunc(slices.Clone(oddity.Steps), func(step diagnostics.ContextLine) bool { return step.Text == own.Text })
	for _, step := range steps[max(len(steps)-reviewSteps, 0):] {
		d.add(piece{Origin: Origin{member, "session step"}, heading: p.heading, text: step.Text.OneLine().Clip(lineBytes)})
	}
	d.add(p)
}

// Check returns the observations, at most one for each oddity, or the reason to drop them all. What an observation is
// about follows from its checked quote.
func (v *Review) Check(content string) ([]Observation, error) {
	var got struct {
		Observations []struct {
			Quote      replyQuote `json:"quote"`
			Cause      string     `json:"cause"`
			NextStep   string     `json:"next_step"`
			Confidence string     `json:"confidence"`
		} `json:"observations"`
	}
	if err := decode(content, &got); err != nil {
		return nil, err
	}
	if got.Observations == nil {
		return nil, errors.New("it has no list of observations")
	}
	var observations []Observation
	for i, o := range got.Observations {
		answer, err := v.answer(reply{Quotes: []replyQuote{o.Quote}, Cause: o.Cause, NextStep: o.NextStep, Confidence: o.Confidence})
		if err != nil {
			return nil, fmt.Errorf("in observation %d, %w", i+1, err)
		}
		about := answer.Quotes[0].Member
		if len(observations) < maxObservations && !slices.ContainsFunc(observations, func(o Observation) bool { return o.Oddity == about }) {
			observations = append(observations, Observation{about, answer})
		}
	}
	return observations, nil
}
