package detect

// transcript.secret: a live-looking credential is stored in a transcript. It counts once for each session that holds
// it, and names the type and the place, never the value. Key: a one-way hash of the value.
//
// Look-alikes: documentation examples, placeholders, signatures, images and ids. The redactor tells them apart. So is a
// key that the model made up: one that it wrote before any tool or person had shown it, and sent to no server.

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxSecrets bounds those whose first place is remembered. One that has dropped out is shown at its next place.
const maxSecrets = 16

// maxInvented bounds the made-up keys that are remembered. One that has dropped out is raised if a tool shows it.
const maxInvented = 128

// maxSecretsInLine bounds the findings of one line, which must all fit one batch. The last counts the rest.
const maxSecretsInLine = 100

type secretMemory struct {
	Seen []string `json:"seen,omitempty"`
	// Invented are those that the model made up. A tool may show them again, as when it reads a file that the model wrote.
	Invented []string `json:"invented,omitempty"`

	authors lineAuthors
}

func (s *secretMemory) watch(t *Transcript) {
	secrets, raised := t.step.Env.Redactor.Secrets(t.step.Line.Text), 0
	defer s.authors.reset()
	for i, secret := range secrets {
		id := finding.ID(finding.TranscriptSecret, secret.Fingerprint)
		if slices.Contains(s.Seen, id) {
			continue
		}
		if s.invented(t, id, secret) {
			continue
		}
		s.Seen = newest(append(s.Seen, id), maxSecrets)
		title := redact.Join([]redact.Text{redact.Sprintf("%s saved in a transcript", secret.Type), t.origin(secret)}, ", ")
		evidence := t.here(redact.Sprintf("%s at byte %d of this line", secret.Type, secret.Offset))
		if raised++; raised == maxSecretsInLine && i+1 < len(secrets) {
			evidence.Text = redact.Sprintf("%s, and %d more credentials after it that are not listed", evidence.Text, len(secrets)-i-1)
		}
		t.step.Env.Put(t.Main().key("secret"), newFinding(id, finding.TranscriptSecret, t.Main().ID, wording{
			title:  title,
			remedy: redact.Const("Rotate it: the model's provider has seen it too. Then remove it from the file, and keep the agent's folder out of sync and version control."),
		}, evidence))
		if raised == maxSecretsInLine {
			return
		}
	}
}

// invented reports whether the model made a credential up, in this line or an earlier one.
func (s *secretMemory) invented(t *Transcript, id string, secret redact.Secret) bool {
	if slices.Contains(s.Invented, id) {
		return !s.authors.person
	}
	// Where the start of a transcript was not read, the model may have been shown anything.
	if t.Main().Partial || !s.authors.modelWrote(t, secret) {
		return false
	}
	s.Invented = newest(append(s.Invented, id), maxInvented)
	return true
}

// origin says how a credential in the current line got into the session, if that is known.
func (t *Transcript) origin(secret redact.Secret) redact.Text {
	switch label := t.Secrets.authors.callShowing(t.step.Env.Redactor, secret); {
	case !label.IsZero():
		return redact.Sprintf("from %s", quoted(label))
	case t.step.Type == transcript.Prompt:
		return redact.Const("from a prompt")
	}
	return redact.Text{}
}
