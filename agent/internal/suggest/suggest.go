// Package suggest finds the ids and names that a shell offers when a person presses tab.
package suggest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// A shell is offered at most maxOffers values, the worst or newest, each with maxOfferBytes of description.
	maxOffers, maxOfferBytes = 200, 70
	// shortID is as long as the ids in a report.
	shortID = 8
)

// plainWord is what any shell takes as one word and does not expand. Nothing else from a watched source is offered.
var plainWord = lazy.MustCompile(`^[\pL\pN_][\pL\pN_.:-]*$`)

var hashID = lazy.MustCompile(`^[0-9a-f]{32,}$`)

// Offer is a value for a shell to complete.
type Offer struct {
	value string
	about redact.Text
}

// List reads one sort of offers from the state.
type List func(context.Context, *query.Reader) ([]Offer, error)

// Words returns the offers that start with what was typed and are not among the arguments given, each as its value, a
// tab and its description. It shortens a hash as a report does, unless more was typed or another starts the same.
func Words(offers []Offer, given []string, typed string) (words []string) {
	starts, seen := map[string]int{}, map[string]bool{}
	for _, o := range offers {
		starts[o.value[:min(len(o.value), shortID)]]++
	}
	for _, o := range offers {
		taken := slices.ContainsFunc(given, func(id string) bool { return strings.HasPrefix(o.value, id) })
		if len(words) == maxOffers || taken || seen[o.value] || !strings.HasPrefix(o.value, typed) || !plainWord.MatchString(o.value) {
			continue
		}
		seen[o.value] = true
		if hashID.MatchString(o.value) && len(typed) <= shortID && starts[o.value[:shortID]] == 1 {
			o.value = o.value[:shortID]
		}
		words = append(words, o.value+"\t"+o.about.OneLine().Clip(maxOfferBytes).String())
	}
	return words
}

// fromReport makes offers of the stored report, closed findings included.
func fromReport(pick func(*report.Report) []Offer) List {
	return func(ctx context.Context, d *query.Reader) ([]Offer, error) {
		rep, err := d.Report(ctx, query.Query{Now: time.Now().UTC(), Closed: true})
		if err != nil {
			return nil, err
		}
		return pick(rep), nil
	}
}

// Findings lists the findings that are wanted.
func Findings(wanted func(report.Finding) bool) List {
	return fromReport(func(rep *report.Report) (offers []Offer) {
		for _, f := range rep.Findings {
			if wanted(f) {
				offers = append(offers, Offer{f.ID, f.Title})
			}
		}
		return offers
	})
}

// Sessions lists the sessions.
var Sessions = fromReport(func(rep *report.Report) (offers []Offer) {
	for _, s := range rep.Sessions {
		offers = append(offers, Offer{s.ID, redact.Sprintf("%s: %s", s.Project, s.Title)})
	}
	return offers
})

// Projects lists the sessions' projects.
var Projects = fromReport(func(rep *report.Report) (offers []Offer) {
	for _, s := range rep.Sessions {
		offers = append(offers, Offer{s.Project.String(), s.Folder})
	}
	return offers
})

// Hosts lists the fleet's hosts.
func Hosts(ctx context.Context, d *query.Reader) (offers []Offer, _ error) {
	hosts, err := d.Hosts(ctx)
	for _, h := range hosts {
		offers = append(offers, Offer{h.Name, hostStates[h.State]})
	}
	return offers, err
}

var hostStates = map[string]redact.Text{
	report.HostReporting: redact.Const(report.HostReporting), report.HostSilent: redact.Const(report.HostSilent), report.HostAway: redact.Const(report.HostAway),
	report.HostDegraded: redact.Const(report.HostDegraded),
}

// Fixes lists the fixes, the newest first.
func Fixes(ctx context.Context, d *query.Reader) (offers []Offer, _ error) {
	list, err := fix.List(ctx, d.State(), time.Now().UTC())
	if err != nil {
		return nil, err
	}
	for _, f := range slices.Backward(list.Fixes) {
		offers = append(offers, Offer{f.ID, f.Title})
	}
	return offers, nil
}
