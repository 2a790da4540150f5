package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
)

// decider is who a decision on the page is recorded under. The token names no person.
const decider = "the token's holder"

// muteTerms are how long the page can mute for. 0 is until unmuted.
var muteTerms = map[string]time.Duration{"1h": time.Hour, "1d": 24 * time.Hour, "7d": 7 * 24 * time.Hour, "30d": 30 * 24 * time.Hour, "": 0}

// findingDecisions words each decision, and says why a finding may be left as it was.
var findingDecisions = map[string]struct {
	act          func(context.Context, *query.Reader, decide.Order) (decide.Outcome, error)
	done, whyNot string
}{
	"mute":    {decide.Mute, "Muted", "muted already"},
	"unmute":  {decide.Unmute, "Unmuted", "not muted, or muted by a rule"},
	"resolve": {decide.Resolve, "Resolved", "resolved already"},
	"reopen":  {decide.Reopen, "Reopened", "open already, or over by itself"},
}

var errNoSuchDecision = refusal{http.StatusBadRequest, "That is no decision that this page offers, so nothing was changed."}

// decideFindings is about the finding in the address, or else all that the list's search takes, or else those that are ticked.
func (v *visit) decideFindings() (outcome, error) {
	form := v.r.PostForm
	refused := outcome{Typed: url.Values{"reason": form["reason"]}}
	decision, known := findingDecisions[form.Get("action")]
	term, knownTerm := muteTerms[form.Get("for")]
	if !known || !knownTerm {
		return refused, errNoSuchDecision
	}
	order := decide.Order{For: term, By: decider + ", on the page", Reason: form.Get("reason"), Now: v.now()}
	order.KeepMutes = v.r.PathValue("id") == "" // one term and reason for many must not replace those that were chosen for one
	switch id := v.r.PathValue("id"); {
	case id != "":
		order.IDs = []string{id}
	case form.Has("all"):
		list, err := url.Parse(form.Get("back"))
		if err != nil {
			return refused, errNoSuchDecision
		}
		q := paramsOf(list)
		search := q.listSearch()
		search.Host, search.Status = q.host(), cmp.Or(search.Status, "open")
		if _, _, err := q.window(); err != nil {
			return refused, err
		}
		order.Search, order.Except = &search, form["except"]
		order.Expected, _ = strconv.Atoi(form.Get("all")) // with none, nothing may match
	case form.Has("id"):
		order.IDs = form["id"]
	default:
		return refused, refusal{http.StatusBadRequest, "No finding is selected, so nothing was changed. Tick some first."}
	}
	out, err := decision.act(v.r.Context(), v.reader, order)
	if err != nil {
		return refused, err
	}
	left := phrase.If(len(out.Unchanged) > 0, phrase.Plural(len(out.Unchanged), "finding was", "findings were")+" left: "+decision.whyNot+".")
	if len(out.Changed) == 0 {
		return outcome{Text: phrase.Join(" ", "Nothing was changed.", left), Tone: "warning"}, nil
	}
	what := phrase.Join(" ", decision.done, nameOrCount(out.Changed))
	if form.Get("action") == "mute" && term > 0 {
		what += " until " + phrase.Stamp(order.Now.Add(term))
	}
	result := done(phrase.Join(" ", what+".", left, phrase.If(v.inFleet(), "That holds for every host.")))
	result.undo = out.Undo
	return result, nil
}

func nameOrCount(findings []report.Finding) string {
	const maxTitleBytes = 60
	if len(findings) == 1 {
		return "“" + phrase.Line(findings[0].Title.Clip(maxTitleBytes)) + "”"
	}
	return phrase.Count(len(findings), "finding")
}

func (v *visit) endRule() (outcome, error) {
	page, err := v.reader.Find(v.r.Context(), query.Query{Now: v.now(), Limit: 1})
	if err != nil {
		return outcome{}, err
	}
	rules := page.Rules()
	i := slices.IndexFunc(rules, func(rule query.Rule) bool { return rule.Target == v.r.PostForm.Get("rule") })
	if i < 0 {
		return outcome{}, refusal{http.StatusConflict, "That rule has ended already."}
	}
	out, err := decide.EndRule(v.r.Context(), v.reader, rules[i].Target, v.now())
	result := done("Ended the rule `" + phrase.Line(rules[i].Rule) + "`.")
	result.undo = out.Undo
	return result, err
}
