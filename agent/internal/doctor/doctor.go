// Package doctor looks a set-up over: [Survey] finds what there is to watch before a config exists, and [Exam] tries
// all that a config names. Neither changes the state, a source or a repository.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Status is how a check came out.
type Status string

// The statuses. Skipped is for a feature that is off, or a check that another's failure prevents.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Area is the part of the set-up that a check is about.
type Area string

// The areas, in the order in which they are checked.
const (
	Config     Area = "config"
	State      Area = "state"
	Source     Area = "source"
	Hooks      Area = "hooks"
	Fleet      Area = "fleet"
	Model      Area = "model"
	FixModel   Area = "fix-model"
	Sandbox    Area = "sandbox"
	Repository Area = "repository"
	Forge      Area = "forge"
	Notifier   Area = "notifier"
)

// Check is one result.
type Check struct {
	Area Area `json:"area"`
	// Name says which file, source, model or notifier. It may be empty.
	Name   redact.Text `json:"name"`
	Status Status      `json:"status"`
	Detail redact.Text `json:"detail"`
	// Mend says what to do. A warning or a failure always has it.
	Mend redact.Text `json:"mend"`
}

// Exam says what to check. ConfigFile and StateDir are empty for the usual places.
type Exam struct {
	ConfigFile, StateDir string
	// Home is one more folder to mask.
	Home  string
	Model config.Choice
	// Fleet and Host are the values of those flags, if any.
	Fleet, Host string
	Getenv      func(string) string
	// DryRun runs a cycle that saves and sends nothing.
	DryRun func(context.Context) (*report.Report, error)
	// SendTest sends a message through each notifier.
	SendTest bool
	// Each is told of every check as soon as it is made.
	Each func(Check)
}

// exam is one run.
type exam struct {
	Exam
	cfg      config.Config
	redactor *redact.Redactor
	checks   []Check
}

// Run makes the checks. After a bad config it makes no other.
func (o Exam) Run(ctx context.Context) Result {
	e := &exam{Exam: o}
	if e.config() {
		e.checkAll(ctx)
	}
	result := Result{Schema: report.Schema, Checks: e.checks}
	result.OK = result.Err() == nil
	return result
}

func (e *exam) checkAll(ctx context.Context) {
	if e.state(ctx) {
		e.sources(ctx)
	} else {
		e.note(Source, "", Skipped, "not read, as the state cannot be used", "")
	}
	for _, check := range []func(context.Context){e.fleet, e.models, e.lane, e.notifiers} {
		if ctx.Err() == nil {
			check(ctx)
		}
	}
}

func (e *exam) note(area Area, name string, status Status, detail, mend string) {
	r := e.redactor
	check := Check{area, r.Text(name).OneLine(), status, r.Text(detail), r.Text(mend)}
	e.checks = append(e.checks, check)
	e.Each(check)
}

func (e *exam) config() bool {
	path := cmp.Or(e.ConfigFile, config.DefaultFile(e.Getenv))
	var err error
	e.cfg, err = config.Load(e.ConfigFile, e.Getenv)
	if err == nil {
		e.cfg.Choose(e.Model)
		e.redactor, err = e.cfg.Redactor(e.Getenv, e.Home)
		var badFlag error
		e.cfg.Fleet, badFlag = e.cfg.Fleet.WithFlags(e.Fleet, e.Host, "")
		err = errors.Join(err, cmp.Or(badFlag, e.cfg.Validate()))
	}
	if e.redactor == nil {
		e.redactor, _ = config.Default().Redactor(e.Getenv, e.Home) // the built-in rules cannot fail to compile
	}
	switch _, missing := os.Stat(path); {
	case err != nil:
		e.note(Config, path, Failed, err.Error(), "Correct it, and run doctor again for the other checks. docs/reference/config.md describes every key.")
	case missing != nil:
		e.note(Config, path, OK, "there is none, so the defaults apply; `snagwatch init` writes one", "")
	default:
		e.note(Config, path, OK, "valid", "")
	}
	return err == nil
}

func (e *exam) state(ctx context.Context) bool {
	dir := e.StateDir
	var err error
	if dir == "" {
		dir, err = config.StateDir(e.Getenv)
	}
	e.StateDir = dir
	if err == nil {
		err = cmp.Or(state.Check(ctx, dir), writable(dir))
	}
	switch info, missing := os.Stat(dir); {
	case err != nil:
		e.note(State, dir, Failed, err.Error(), "Mend the folder or move it aside, or name another with --state DIR.")
	case len(state.SetAside(dir)) > 0:
		e.note(State, dir, Warning, "a damaged database was set aside", "Read "+state.NoteFile+" in its damaged-* folder, then delete that folder.")
	case missing != nil:
		e.note(State, dir, OK, "the first scan will create it", "")
	case runtime.GOOS != "windows" && info.Mode().Perm()&0o022 != 0:
		e.note(State, dir, Warning, "other users can write to it, and it holds the approvals of fixes", "Run chmod 700 on it.")
	default:
		e.note(State, dir, OK, "readable and writable", "")
	}
	return err == nil
}

// writable makes and deletes one small file in the folder, or in the nearest above it that exists.
func writable(dir string) error {
	file, err := os.CreateTemp(dir, ".snagwatch-doctor-")
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return writable(filepath.Dir(dir))
	}
	if err == nil {
		_, err = file.WriteString("\n")
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		return fmt.Errorf("write in %s: %w", dir, err)
	}
	return nil
}
