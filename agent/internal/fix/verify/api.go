// Package verify proves in the sandbox that a change fixes something and breaks nothing.
package verify

import (
	"context"
	"errors"
	"io/fs"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

type Verifier struct{}

type Trial struct {
	TestOnly, WithFix  map[string][]byte
	TestName, TestFile string
}

// Baseline is how a commit does before any change.
type Baseline struct {
	Commit  string      `json:"commit"`
	Sandbox redact.Text `json:"sandbox"`
	// Language is the preset's name, or empty.
	Language string `json:"language"`
	// Problem says why no fix can be verified on this commit. Failing tests and lint findings are no such reason.
	Problem redact.Text     `json:"problem"`
	Steps   []proposal.Step `json:"steps"`
	// Passed and Skipped count tests. A command whose output names no tests counts as one.
	Passed  int           `json:"passed"`
	Skipped int           `json:"skipped"`
	Failing []redact.Text `json:"failing"`
	Flaky   []redact.Text `json:"flaky"`
}

var errUnbuilt = errors.New("verify is not built yet")

func New(cfg config.Sandbox, workDir string, getenv func(string) string, r *redact.Redactor) (*Verifier, error) {
	return &Verifier{}, nil
}
func (v *Verifier) Baseline(ctx context.Context, commit string, base fs.FS) (Baseline, error) {
	return Baseline{}, errUnbuilt
}
func (v *Verifier) Prove(ctx context.Context, commit string, base fs.FS, trial Trial) (proposal.Proof, error) {
	return proposal.Proof{}, errUnbuilt
}
func (v *Verifier) Together(ctx context.Context, commit string, base, combined fs.FS) (proposal.Proof, error) {
	return proposal.Proof{}, errUnbuilt
}
func Language(cfg config.Sandbox, base fs.FS) string { return "" }
