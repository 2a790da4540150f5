package mcp

import (
	"encoding/json"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// An answer holds at most so many findings, each with so many pieces of evidence.
const maxFindings, maxEvidence = 20, 2

var findingsTool = sdk.Tool{
	Name: "project_findings", Title: "Open findings of this project",
	Description: "The open faults in your project's sessions, and in the watched logs under its folder, the worst first: " +
		"crashes, errors, loops, lost calls and tool errors that keep coming back.",
}

type findingsQuery struct {
	subject
	Severity finding.Severity `json:"severity,omitempty" jsonschema:"Leave out the findings that are less bad than this."`
	History  bool             `json:"history,omitempty" jsonschema:"Also list faults in sessions that have been inactive for 24 hours."`
	Offset   uint16           `json:"offset,omitempty" jsonschema:"Skip this many findings, to get the next page."`
}

type findings struct {
	preamble
	Findings  []fault     `json:"findings"`
	LeftOut   leftOut     `json:"left_out"`
	Untrusted projectText `json:"untrusted"`
}

type projectText struct {
	Project redact.Text `json:"project" jsonschema:"It is empty if no session is known in the folder."`
}

type leftOut struct {
	LessSevere int `json:"less_severe"`
	History    int `json:"history"`
	NoRoom     int `json:"no_room" jsonschema:"Those after this page. Raise offset by this page's length to get them."`
}

type fault struct {
	ID        string           `json:"id"`
	Kind      finding.Kind     `json:"kind"`
	Severity  finding.Severity `json:"severity"`
	Status    report.Status    `json:"status"`
	Count     int64            `json:"count" jsonschema:"Occurrences in this project."`
	FirstSeen time.Time        `json:"first_seen"`
	LastSeen  time.Time        `json:"last_seen"`
	Sessions  []string         `json:"sessions" jsonschema:"The ids of up to 5 of the sessions that it touched."`
	Untrusted faultText        `json:"untrusted"`
}

type faultText struct {
	Title    redact.Text       `json:"title"`
	Remedy   redact.Text       `json:"remedy" jsonschema:"What snagwatch advises a person to do."`
	Location *finding.Location `json:"location,omitempty"`
	Evidence []evidence        `json:"evidence"`
	Cause    redact.Text       `json:"cause,omitzero" jsonschema:"Another model's opinion."`
	NextStep redact.Text       `json:"next_step,omitzero" jsonschema:"Another model's opinion."`
}

type evidence struct {
	Path redact.Text `json:"path"`
	Line int64       `json:"line" jsonschema:"It is 0 if unknown."`
	Text redact.Text `json:"text"`
}

func (c call) findings(in findingsQuery) (findings, error) {
	project, start, err := c.project(in.subject)
	if err != nil {
		return findings{}, err
	}
	open, omitted, err := c.public.Findings(c.ctx, project)
	if err != nil {
		return findings{}, err
	}
	out := findings{preamble: start, Untrusted: projectText{brief(project.Name)}}
	wants := func(class report.Class, n int) bool {
		switch {
		case class.Severity < in.Severity:
			out.LeftOut.LessSevere += n
		case class.History && !in.History:
			out.LeftOut.History += n
		default:
			return true
		}
		return false
	}
	for class, n := range omitted {
		if wants(class, n) {
			out.LeftOut.NoRoom += n
		}
	}
	wanted := open.Filter(func(f ledger.Record) bool { return wants(f.Class(), 1) }).All()
	wanted = wanted[min(int(in.Offset), len(wanted)):]
	out.Findings, err = page(wanted)
	out.LeftOut.NoRoom += len(wanted) - len(out.Findings)
	return out, err
}

func (c call) project(in subject) (query.Project, preamble, error) {
	if in.Session != "" {
		s, start, err := c.session(in)
		start.Chosen = "The project of session " + s.ID + "."
		return c.public.ProjectOf(s), start, err
	}
	start, err := c.preamble()
	if err != nil {
		return query.Project{}, start, err
	}
	folder, words, err := c.place(in)
	if err != nil {
		return query.Project{}, start, err
	}
	project := c.public.ProjectAt(folder)
	if start.Chosen = "The project at " + words + "."; project.Name.IsZero() {
		start.Chosen += " No session is known there, so an empty list does not show that all is well."
	}
	return project, start, nil
}

// page returns as many as fit one answer, and at least one if there are any.
func page(wanted []ledger.Record) ([]fault, error) {
	faults, size := []fault{}, 0
	for _, f := range wanted[:min(len(wanted), maxFindings)] {
		next := faultOf(f.Finding)
		encoded, err := json.Marshal(next)
		if size += len(encoded); err != nil || size > maxBodyBytes && len(faults) > 0 {
			return faults, err
		}
		faults = append(faults, next)
	}
	return faults, nil
}

func faultOf(f report.Finding) fault {
	text := faultText{Title: brief(f.Title), Remedy: brief(f.Remedy), Evidence: []evidence{}}
	if l := f.Location; l != nil {
		text.Location = &finding.Location{Function: brief(l.Function), File: brief(l.File), Line: l.Line}
	}
	for _, e := range f.Evidence[:min(len(f.Evidence), maxEvidence)] {
		text.Evidence = append(text.Evidence, evidence{brief(e.Path), e.Line, e.Text.Clip(maxTextBytes)})
	}
	if a := f.Analysis; a != nil {
		text.Cause, text.NextStep = brief(a.Cause), brief(a.NextStep)
	}
	return fault{
		ID: f.ID, Kind: f.Kind, Severity: f.Severity, Status: f.Status, Count: f.Count, FirstSeen: f.FirstSeen, LastSeen: f.LastSeen,
		Sessions: f.Sessions[max(len(f.Sessions)-maxIDs, 0):], Untrusted: text,
	}
}
