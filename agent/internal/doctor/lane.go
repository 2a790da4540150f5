package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/sandbox"
)

// reachTimeout bounds the look at the repository, and that at the forge.
const reachTimeout = time.Minute

func (e *exam) lane(ctx context.Context) {
	if !e.cfg.FixesOn() {
		e.note(Repository, "", Skipped, "the fix lane is off, so no sandbox or forge is needed; set repository under [fix] to turn it on", "")
		return
	}
	for _, lane := range e.cfg.Lanes() {
		e.sandbox(ctx, lane.Sandbox)
		e.forge(ctx, lane.Forge, e.repository(ctx, lane))
	}
}

func (e *exam) sandbox(ctx context.Context, cfg config.Sandbox) {
	box, err := sandbox.New(ctx, cfg.Mechanism, cfg.Image)
	if err != nil {
		e.note(Sandbox, cfg.Mechanism, Failed, err.Error(), "Make one of the mechanisms in docs/reference/sandbox.md work, and name it or auto under [fix.sandbox].")
		return
	}
	e.note(Sandbox, box.Name(), OK, "ran a confined command; `snagwatch fix check` runs the project's tests in it", "")
}

// repository returns the base branch's commit, or "".
func (e *exam) repository(ctx context.Context, cfg config.Fix) (commit string) {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	var base string
	lane, err := reconcile.New(reconcile.Options{Config: cfg, StateDir: e.StateDir, Getenv: e.Getenv})
	if err == nil {
		base, commit, err = lane.Reach(ctx)
	}
	if err != nil {
		e.note(Repository, cfg.Repository, Failed, err.Error(), "Check repository and base under [fix], and the token that [fix.forge] names.")
		return ""
	}
	// A URL's files are not at hand before the first fetch, and `fix check` names what they lack.
	if absent, err := lane.Absent(commit); err == nil && absent.String() != "" {
		e.note(Repository, cfg.Repository, Warning, fmt.Sprintf("%s is at %.12s; the sandbox may lack %s", base, commit, absent),
			"It gets no LFS files, and only the submodules that are public. Run `snagwatch fix check` to see whether the tests need more.")
		return commit
	}
	e.note(Repository, cfg.Repository, OK, fmt.Sprintf("%s is at %.12s", base, commit), "")
	return commit
}

func (e *exam) forge(ctx context.Context, cfg config.Forge, commit string) {
	if cfg.Project == "" {
		e.note(Forge, "", Skipped, "none is named, so an approval yields a branch and a patch", "")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	client, err := forge.New(cfg, e.Getenv(cfg.TokenEnv), e.redactor)
	if err == nil {
		err = client.Permitted(ctx, commit)
	}
	if err != nil {
		remedy := "docs/reference/forge.md lists the settings, and the permissions that the token in " + cfg.TokenEnv + " needs."
		e.note(Forge, cfg.Project, Failed, err.Error(), remedy)
		return
	}
	e.note(Forge, cfg.Project, OK, "the token can read all that is needed; no write was tried", "")
}
