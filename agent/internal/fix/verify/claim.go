package verify

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Claim is what a line of agents' instructions says. A command in it is words with spaces between, which no shell reads.
type Claim struct {
	// Paths says that it is about files, not commands.
	Paths bool
	// Wrong must fail, and a command's output must then have Says in it.
	Wrong, Says string
	// Right holds ways to run what is advised, of which one must work. It is empty if nothing is.
	Right []string
}

// ProveClaim shows on base, which holds the files of commit, that the wrong command or path fails and the right one works.
func (v *Verifier) ProveClaim(ctx context.Context, commit string, base fs.FS, claim Claim) (proof report.Proof, err error) {
	err = v.withProject(ctx, commit, base, func(project *project) error {
		p := prover{project, emptyProof(project.known.Baseline.Proof.Sandbox)}
		err := p.proveClaim(ctx, claim)
		proof = p.proof
		proof.Verified = err == nil && proof.Problem.IsZero()
		return err
	})
	return proof, err
}

func (p *prover) proveClaim(ctx context.Context, claim Claim) error {
	if claim.Wrong == "" {
		p.proof.Problem = redact.Const("the command that failed is not one that may be run")
		return nil
	}
	if p.Test == nil { // a project with no tests has not been copied yet
		if err := errors.Join(removeAll(p.kept()), p.disk.makeRoom()); err != nil {
			return err
		}
		if _, err := p.prepare(ctx, p.base); err != nil {
			return err
		}
	}
	fails, works := redact.Const("fails"), redact.Const("works")
	if claim.Paths {
		fails, works = redact.Const("is missing"), redact.Const("is there")
	}
	step, r, err := p.try(ctx, claim, claim.Wrong, fails)
	var problem redact.Text
	if r.succeeded() || r.Exceeded != "" || !strings.Contains(string(r.Output), claim.Says) {
		problem = redact.Sprintf("`%s` does not fail in the sandbox as it did in the sessions", p.redactor.Text(claim.Wrong))
	}
	p.add(step, problem)
	if err != nil || !problem.IsZero() || len(claim.Right) == 0 {
		return err
	}
	for _, right := range claim.Right {
		step, r, err = p.try(ctx, claim, right, works)
		if err != nil || r.succeeded() {
			p.add(step, redact.Text{})
			return err
		}
	}
	p.add(step, redact.Sprintf("`%s` fails in the sandbox too", p.redactor.Text(claim.Right[0])))
	return nil
}

// try runs a command, or looks for a path. It is treated as changed code, which may write to nothing that is kept.
func (p *prover) try(ctx context.Context, claim Claim, text string, expected redact.Text) (report.Step, run, error) {
	args := strings.Fields(text)
	if claim.Paths {
		args = []string{"test", "-e", "./" + text}
	}
	step := report.Step{Name: redact.Sprintf("`%s` %s", p.redactor.Text(text), expected)}
	p.progress("seeing that " + step.Name.String())
	// Through a shell, a missing program is a failure like any other.
	r, err := p.runOn(ctx, &variant{writing()}, append([]string{"sh", "-c", `"$@"`, "sh"}, args...))
	step.Output = p.excerpt(r, string(r.Output))
	addTime(&step, r.took)
	return step, r, err
}
