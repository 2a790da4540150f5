package ledger

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The fix lane's rows hold the JSON of its types, plus the fields that a report leaves out. Rows from the first release
// have three other keys, which are read but no longer written:
//
//	proposals.body   "took": 1500000000   is a step's "seconds": 1.5
//	audit.body       "who"                is "by"
//	fix_status.body  "branch"             is "name"

// proposalBody is the JSON in proposals.body.
type proposalBody struct {
	proposal.Proposal
	Proof struct {
		report.Proof
		Verified   bool       `json:"verified"`
		Lost       bool       `json:"lost,omitempty"`
		Incomplete bool       `json:"incomplete,omitempty"`
		Steps      []stepBody `json:"steps"`
	} `json:"proof"`
}

type stepBody struct {
	report.Step
	Took time.Duration `json:"took,omitzero"`
}

func encodeProposal(p proposal.Proposal) ([]byte, error) {
	body := proposalBody{Proposal: p}
	body.Proof.Proof = p.Proof
	body.Proof.Verified = p.Proof.Verified
	body.Proof.Lost = p.Proof.Lost
	body.Proof.Incomplete = p.Proof.Incomplete
	for _, step := range p.Proof.Steps {
		body.Proof.Steps = append(body.Proof.Steps, stepBody{Step: step})
	}
	return json.Marshal(body)
}

func (l *Ledger) decodeProposal(data []byte) (proposal.Proposal, error) {
	var body proposalBody
	err := l.Redactor.Unmarshal(data, &body)
	p := body.Proposal
	p.Proof = body.Proof.Proof
	p.Proof.Verified = body.Proof.Verified
	p.Proof.Lost = body.Proof.Lost
	p.Proof.Incomplete = body.Proof.Incomplete
	for _, step := range body.Proof.Steps {
		step.Seconds = cmp.Or(step.Seconds, step.Took.Round(time.Millisecond).Seconds())
		p.Proof.Steps = append(p.Proof.Steps, step.Step)
	}
	return p, err
}

// moveBody is the JSON in audit.body.
type moveBody struct {
	report.Move
	Proposal string      `json:"proposal"`
	Who      redact.Text `json:"who,omitzero"`
}

func encodeMove(move report.Move) ([]byte, error) {
	return json.Marshal(moveBody{Move: move, Proposal: move.Proposal})
}

func (l *Ledger) decodeMove(data []byte) (report.Move, error) {
	var body moveBody
	err := l.Redactor.Unmarshal(data, &body)
	move := body.Move
	move.Proposal = body.Proposal
	move.By = cmp.Or(body.By, body.Who)
	return move, err
}

// branchBody is the part of fix_status.body that a report shows.
type branchBody struct {
	report.Branch
	FormerName redact.Text `json:"branch"`
}
