package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	defaultLimit, maxLimit = 50, 500
	// maxParameter bounds a value's characters.
	maxParameter = 200
)

// The values that parameters take.
var (
	statuses      = []string{"open", "new", "ongoing", "escalating", "regressed", "muted", "resolved", "all"}
	severities    = finding.SeverityNames()
	orders        = []string{"worst", "recent", "count"}
	agents        = diagnostics.Agents()
	sessionStates = finding.SessionStateNames()
	fixStates     = []string{"pending", "approved", "pushed", "merged", "deployed", "withdrawing", "withdrawn", "rejected", "closed", "stale"}
)

// params reads a request's parameters, and keeps the first mistake. A misspelt filter must not pass for no filter.
type params struct {
	path    string
	values  url.Values
	known   []string
	mistake string
}

func paramsOf(address *url.URL) *params {
	values, err := url.ParseQuery(address.RawQuery)
	q := &params{path: address.Path, values: values}
	q.require(err == nil, "the query is malformed; percent-encode its values")
	return q
}

func (q *params) require(holds bool, format string, args ...any) {
	if !holds && q.mistake == "" {
		q.mistake = fmt.Sprintf(format, args...)
	}
}

func (q *params) text(name string) string {
	q.known = append(q.known, name)
	q.require(len(q.values[name]) < 2, "%s is given twice; give it once", name)
	q.require(utf8.RuneCountInString(q.values.Get(name)) <= maxParameter, "%s is over %d characters; shorten it", name, maxParameter)
	return strings.TrimSpace(q.values.Get(name))
}

func (q *params) choice(name string, choices []string) string {
	value := q.text(name)
	q.require(value == "" || slices.Contains(choices, value), "%s must be one of %s", name, strings.Join(choices, ", "))
	return value
}

func (q *params) number(name string, usual, least, most int) int {
	n, err := strconv.Atoi(cmp.Or(q.text(name), strconv.Itoa(usual)))
	q.require(err == nil && n >= least && n <= most, "%s must be a whole number from %d to %d", name, least, most)
	return n
}

func (q *params) host() string {
	name := q.text("host")
	q.require(name == "" || config.IsHostName(name), "host must be a host's name: up to 63 letters, digits, dots, dashes and underscores")
	return name
}

func (q *params) search() query.Query {
	s := query.Query{Words: q.text("q"), Status: q.choice("status", statuses), Order: q.choice("sort", orders)}
	s.Filter.Kind = q.text("kind")
	_, err := path.Match(s.Filter.Kind, "")
	q.require(err == nil, "kind must be a kind or a pattern, like log.error or session.*")
	_ = s.Filter.Severity.UnmarshalText([]byte(cmp.Or(q.choice("severity", severities), "info"))) // choice has noted a bad one
	return s
}

func (q *params) sessionFilter() query.SessionFilter {
	return query.SessionFilter{Agent: q.choice("agent", agents), State: q.choice("state", sessionStates), Project: q.text("project")}
}

// done refuses a mistake, or a parameter that nothing has asked for.
func (q *params) done() error {
	for _, name := range slices.Sorted(maps.Keys(q.values)) {
		q.require(slices.Contains(q.known, name), "%.40q is no parameter here; there are %s", name, cmp.Or(strings.Join(q.known, ", "), "none"))
	}
	if q.mistake != "" {
		return refusal{http.StatusBadRequest, q.mistake}
	}
	return nil
}

// with returns the request's own address with one parameter changed. It starts at the first page, unless that is the one.
func (q *params) with(name, value string) string {
	values := maps.Clone(q.values)
	values.Del("offset")
	values.Set(name, value)
	maps.DeleteFunc(values, func(_ string, v []string) bool { return v[0] == "" })
	return strings.TrimSuffix(q.path+"?"+values.Encode(), "?")
}

// paging says which part of a list is shown. First and Last count from 1; Previous and Next are addresses, or empty.
type paging struct {
	First, Last, Total int
	Previous, Next     string
}

// window reads offset and limit, which must be the last parameters that are asked for.
func (q *params) window() (offset, limit int, err error) {
	limit, offset = q.number("limit", defaultLimit, 1, maxLimit), q.number("offset", 0, 0, 1<<30)
	return offset, limit, q.done()
}

func (q *params) paging(offset, limit, total int) paging {
	offset = min(offset, total)
	p := paging{First: offset + 1, Last: min(offset+limit, total), Total: total}
	if offset > 0 {
		p.Previous = q.with("offset", strconv.Itoa(max(offset-limit, 0)))
	}
	if p.Last < p.Total {
		p.Next = q.with("offset", strconv.Itoa(p.Last))
	}
	return p
}

// pageOf cuts the query's window out of a list. The page is never nil.
func pageOf[T any](q *params, all []T) ([]T, paging, error) {
	offset, limit, err := q.window()
	if err != nil {
		return nil, paging{}, err
	}
	p := q.paging(offset, limit, len(all))
	return append([]T{}, all[p.First-1:p.Last]...), p, nil
}
