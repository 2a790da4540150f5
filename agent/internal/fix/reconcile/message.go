package reconcile

import (
	"errors"
	"fmt"
	"net/mail"
	"strings"
	"text/template"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxMessageField is how many bytes of a title, a reason or a fault go into a commit message.
const maxMessageField = 2000

// mailLike starts a line that `git am` would take for a header or for the patch itself.
var mailLike = lazy.MustCompile(`(?im)^(---|diff -|index: |>?from[ :]|subject:|date:|\[patch)`)

// committer words commits as the settings say.
type committer struct {
	author  mail.Address
	message *template.Template
	signOff bool
}

func newCommitter(cfg config.Commit) (committer, error) {
	author, err := mail.ParseAddress(cfg.Author)
	if err != nil || author.Name == "" || strings.ContainsAny(author.Name, "<>\r\n") {
		return committer{}, fmt.Errorf(`fix.commit.author %q is not of the form "Name <address>"`, cfg.Author)
	}
	c := committer{author: *author, signOff: cfg.SignOff}
	c.message, err = template.New("fix.commit.message").Parse(cfg.Message)
	if err != nil {
		return committer{}, fmt.Errorf("fix.commit.message is not a template: %w", err)
	}
	some := redact.Const("text")
	example := proposal.Proposal{ID: proposal.Change{}.Hash(), Finding: proposal.Change{}.Hash()[:32], Title: some, Why: some, Fault: some}
	_, err = c.draft(example, false, time.Time{})
	return c, err
}

// draft words the commit that adds a fix, or the one that reverts it.
func (c committer) draft(p proposal.Proposal, reverts bool, at time.Time) (branch.Draft, error) {
	var message strings.Builder
	err := c.message.Execute(&message, struct{ Title, Why, Fault, Finding, Proposal string }{
		inert(p.Title), inert(p.Why), inert(p.Fault), p.Finding, p.ID,
	})
	if err == nil && strings.TrimSpace(message.String()) == "" {
		err = errors.New("the message is empty")
	}
	if err != nil {
		return branch.Draft{}, fmt.Errorf("fill in fix.commit.message: %w; it may use .Title, .Why, .Fault, .Finding and .Proposal", err)
	}
	subject, body, _ := strings.Cut(strings.TrimSpace(message.String()), "\n")
	if reverts {
		subject, body = `Revert "`+subject+`"`, "\nThe fix is no longer offered. It is reverted because this branch may not be rewritten."
	}
	return branch.Draft{
		Mark:    branch.Mark{Proposal: p.ID, Finding: p.Finding, Reverts: reverts},
		Message: subject + "\n" + mailLike.ReplaceAllString(body, " $1"),
		Author:  c.author, SignOff: c.signOff, At: at,
	}, nil
}

func inert(text redact.Text) string { return forge.Inert(text.OneLine().Clip(maxMessageField)) }
