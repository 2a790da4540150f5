// Package instruct turns a lesson into a proposal to add one line to a project's agent instructions, and offers to take
// such a line out again. It reads one commit's files and writes nothing.
//
// Agents obey that line, and it comes from transcripts. So all that it quotes is the mistake itself, a command or path
// that several sessions used with success, or one that the repository defines.
package instruct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// minSessions is how many of a project's own sessions must have met an obstacle that the whole machine has.
const minSessions = 2

// OtherProject is the reason for which a lesson that is not a repository's own gets no line there.
var OtherProject = redact.Const("its sessions ran in another project; if that is a repository's, add its name to projects in the config")

// IsOf reports whether enough of a lesson's sessions ran in a repository.
func IsOf(lesson *finding.Lesson, cfg config.Fix) bool {
	own := lesson.In(cfg.HasProject)
	return own != nil && len(own.Subject.Fields()) > 0 && len(own.Attempts) >= minSessions
}

// Prover shows in the sandbox that a line's claim is true.
type Prover func(context.Context, verify.Claim) (report.Proof, error)

// draft is a line before it is checked and proved.
type draft struct {
	line, right, why redact.Text
	// example has the commands in full from which the line's were cut.
	example finding.Attempt
	byModel bool
}

// job is the work on one request.
type job struct {
	propose.Request
	lesson *finding.Lesson
	files  []string
}

func decline(reason redact.Text) error { return &propose.Declined{Reason: reason} }

func newJob(request propose.Request) (*job, error) {
	j := &job{Request: request, lesson: request.Finding.Lesson.In(request.Config.HasProject)}
	if !IsOf(request.Finding.Lesson, request.Config) {
		return nil, decline(OtherProject)
	}
	subject := j.lesson.Subject
	if j.lesson.Obstacle == finding.MissingPermission {
		return nil, decline(redact.Const("a permission is yours to grant, and no instruction may work round it"))
	}
	if hasSubject(j.Base, j.lesson.Obstacle, subject.String()) {
		return nil, decline(redact.Sprintf("the repository has `%s`, so the sessions looked for it in another folder or branch", subject))
	}
	if j.lesson.Obstacle == finding.MissingFile && isIgnored(j.Base, subject.String()) {
		return nil, decline(redact.Sprintf("git ignores `%s`, so it may well be there at other times", subject))
	}
	j.files = filesFor(j.Base, j.lesson)
	if i := slices.IndexFunc(j.files, func(name string) bool { return !change.IsInstructions(name) }); i >= 0 {
		return nil, decline(redact.Sprintf("the instructions are a link to %s, which snagwatch does not edit; `snagwatch show` gives the line to add there",
			j.Redactor.Text(j.files[i])))
	}
	return j, nil
}

// Propose returns a pending proposal for a finding that has a lesson. If there is none to offer, the error is a
// [*propose.Declined]. The request's Ask may be nil, and its Prove is not used.
func Propose(ctx context.Context, request propose.Request, prove Prover) (proposal.Proposal, error) {
	j, err := newJob(request)
	if err != nil {
		return proposal.Proposal{}, err
	}
	d, err := j.word(ctx)
	if err != nil {
		return proposal.Proposal{}, err
	}
	var c proposal.Change
	for _, file := range j.files {
		c.Fix = append(c.Fix, proposal.Edit{Path: file, Replace: d.line.String(), Instruction: true})
	}
	p, err := offer(request, c)
	if err != nil {
		return p, err
	}
	p.Finding, p.Fault, p.Evidence = j.Finding.ID, j.Finding.Title, prompts.FaultOf(j.Finding)
	p.Title, p.Why = redact.Sprintf("Tell coding agents about %s", j.lesson.Subject), d.why
	if d.byModel {
		p.Model = j.Model
	}
	cost, sessions := j.Finding.Cost, int64(max(len(j.Finding.Sessions), 1))
	p.Lesson = &proposal.Lesson{
		Obstacle: j.lesson.Obstacle, Subject: j.lesson.Subject, Right: d.right,
		RightDefined: defines(j.Base, j.lesson.Obstacle, d.right.String()),
		Each:         finding.Cost{Calls: cost.Calls / sessions, Tokens: cost.Tokens / sessions, Seconds: cost.Seconds / sessions},
	}
	if j.lesson.Obstacle == finding.Refusal {
		p.Proof.Problem = redact.Const("it states a preference, which no test can show")
		return p, nil
	}
	p.Proof, err = prove(ctx, j.claim(d))
	if err != nil {
		return proposal.Proposal{}, fmt.Errorf("verify the line: %w", err)
	}
	if p.Proof.Verified && !finding.IsFactual(d.line.String()) && d.byModel {
		p.Proof.Verified, p.Proof.Problem = false, redact.Const("the line says more than the sandbox can show, so read it with care")
	}
	return p, nil
}

// offer holds a change to the policy, and returns it as a proposal with no words yet.
func offer(r propose.Request, c proposal.Change) (proposal.Proposal, error) {
	c.Repository = r.Config.Name
	if slices.ContainsFunc(r.Rejected, func(p proposal.Proposal) bool { return p.ID == c.Hash() }) || c.Hash() == r.Revises.ID {
		return proposal.Proposal{}, decline(redact.Const("the only line to offer has been turned down"))
	}
	err := change.Check(r.Base, c, r.Config.Policy, r.Redactor)
	if refusal, ok := errors.AsType[*change.Refusal](err); ok {
		return proposal.Proposal{}, decline(r.Redactor.Text(refusal.Error()))
	} else if err != nil {
		return proposal.Proposal{}, err
	}
	files, err := change.Apply(r.Base, c.Fix)
	return proposal.Proposal{
		ID: c.Hash(), Change: c, Base: r.Commit, Diff: r.Redactor.Diff(change.Diff(r.Base, files)),
		State: proposal.Pending, Created: r.Now, Changed: r.Now,
	}, err
}

// word has rules write a plain case, and the model any other. Without one, a line may still say what is missing.
func (j *job) word(ctx context.Context) (draft, error) {
	if d, ok := j.plain(); ok {
		return d, j.checkIsNew(d.line)
	}
	if j.Ask != nil {
		return j.ask(ctx)
	}
	line := j.lesson.Absence()
	if line.IsZero() {
		return draft{}, decline(redact.Const("the sessions found no workaround that may be advised, and wording another line needs a model"))
	}
	return draft{line: line, why: redact.Sprintf("%d sessions ran into this.", len(j.lesson.Attempts))}, j.checkIsNew(line)
}

// plain returns the line that rules write about a workaround. One that a person has turned down is left to the model.
func (j *job) plain() (draft, bool) {
	ways := j.trusted()
	if len(ways) == 0 || j.Ask != nil && (len(j.Rejected) > 0 || j.Revises.ID != "") {
		return draft{}, false
	}
	way := ways[0]
	return draft{
		line: j.lesson.Advise(way), right: way.Right, example: way.Example,
		why: redact.Sprintf("%d sessions ran into this, and %d of them went on with `%s`.", len(j.lesson.Attempts), way.Sessions, way.Right),
	}, true
}

// trusted returns the workarounds that may be advised.
func (j *job) trusted() []finding.Workaround {
	return slices.DeleteFunc(j.lesson.Workarounds(), func(way finding.Workaround) bool {
		vouched := way.Sessions >= finding.AgreeingSessions || defines(j.Base, j.lesson.Obstacle, way.Right.String())
		return !vouched || j.lesson.Advise(way).IsZero()
	})
}

// checkIsNew declines a line if the instructions already speak of the mistake. It would repeat or contradict them.
func (j *job) checkIsNew(line redact.Text) error {
	quoted := finding.Quoted(line.String())
	wrong := quoted[len(quoted)-1]
	if j.lesson.Obstacle == finding.MissingFile {
		wrong = quoted[0]
	}
	for _, file := range j.files {
		text, _ := change.Read(j.Base, file) // the policy refuses a file that cannot be read
		for i, has := range strings.Split(text, "\n") {
			if mentions(has, wrong) {
				return decline(redact.Sprintf("line %d of %s speaks of `%s` already; if that is what misleads the agents, mend it",
					i+1, j.Redactor.Text(file), j.Redactor.Text(wrong)))
			}
		}
	}
	return nil
}

// mentions reports whether a line of Markdown has a command or path as whole words, in code or at its own start.
func mentions(line, text string) bool {
	for _, code := range append(finding.Quoted(line), strings.TrimLeft(line, " \t$-*")) {
		if strings.HasPrefix(strings.TrimSpace(code)+" ", text+" ") {
			return true
		}
	}
	return false
}

// claim returns what the sandbox must show for a line to be true.
func (j *job) claim(d draft) verify.Claim {
	if j.lesson.Obstacle == finding.MissingFile {
		return verify.Claim{Paths: true, Wrong: j.lesson.Subject.String(), Right: advisable(d.right)}
	}
	said := j.lesson.Subject.Fields()
	claim := verify.Claim{Says: strings.TrimLeft(said[len(said)-1].String(), "-"), Right: advisable(d.right, d.example.Worked)}
	failed := []redact.Text{d.example.Failed}
	for _, attempt := range j.lesson.Attempts {
		failed = append(failed, attempt.Failed)
	}
	claim.Wrong = cmp.Or(advisable(append(failed, j.lesson.Subject)...)...)
	return claim
}

// advisable returns those of some commands that may be run, each once.
func advisable(commands ...redact.Text) (safe []string) {
	for _, command := range commands {
		if finding.Advisable(command.String()) && !slices.Contains(safe, command.String()) {
			safe = append(safe, command.String())
		}
	}
	return safe
}
