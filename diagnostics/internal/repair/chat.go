package repair

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Chat is what PolyPilot's database holds of a session, which after a dead event stream is more than its transcript does.
type Chat struct {
	SessionID string
	Messages  int

	database string
	redactor *redact.Redactor
}

// FindChat looks for a session's chat in those of the sources that are PolyPilot's databases.
func FindChat(ctx context.Context, r *redact.Redactor, sources []string, sessionID string) (*Chat, error) {
	c := &Chat{SessionID: transcript.SafeID(sessionID), redactor: r}
	var failure error
	for _, path := range sources {
		if filepath.Base(path) != polypilot.HistoryFile || !polypilot.IsSnapshot(path) {
			continue
		}
		messages := 0
		err := polypilot.EachMessage(ctx, path, sessionID, func(polypilot.Message) error {
			messages++
			return nil
		})
		if failure = cmp.Or(failure, err); err == nil && messages > c.Messages {
			c.database, c.Messages = path, messages
		}
	}
	if c.Messages == 0 {
		return nil, cmp.Or(failure, fmt.Errorf("PolyPilot's database holds no message of session %s: copy what you need from its window", c.SessionID))
	}
	return c, nil
}

// Save writes the chat as Markdown to a new file, whole or not at all. Each message is redacted, and stands in a code
// block, so that nothing in it is rendered or fetched.
func (c *Chat) Save(ctx context.Context, path string) error {
	s := &stage{name: c.SessionID}
	defer s.close()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = s.add(entry{target: path, near: filepath.Dir(path)}, func(w io.Writer) error { return c.write(ctx, w) })
	}
	if err == nil {
		err = s.commit(nil)
	}
	if err != nil {
		return fmt.Errorf("the chat was not saved: %w", err)
	}
	return nil
}

func (c *Chat) write(ctx context.Context, w io.Writer) error {
	const head = "# Chat of session `%s`\n\nSaved from PolyPilot's database, with secrets masked. Times are UTC, or local in older builds of the app.\n"
	if _, err := fmt.Fprintf(w, head, c.SessionID); err != nil {
		return err
	}
	c.Messages = 0
	return polypilot.EachMessage(ctx, c.database, c.SessionID, func(m polypilot.Message) error {
		c.Messages++
		title := transcript.SafeID(c.redactor.Text(m.Type).String())
		if !m.Time.IsZero() {
			title += m.Time.Format(", 2006-01-02 15:04:05")
		}
		text := m.Content
		if m.Tool != "" {
			text = m.Tool + " " + m.Input + "\n\n" + text
		}
		text = strings.TrimRight(c.redactor.Text(text).String(), "\n")
		fence := "```"
		for strings.Contains(text, fence) {
			fence += fence
		}
		_, err := fmt.Fprintf(w, "\n## %s\n\n%s\n%s\n%[2]s\n", title, fence, text)
		return err
	})
}
