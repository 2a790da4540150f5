package prompts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxRewordedBytes bounds one section of an answer.
	maxRewordedBytes = 4000
	// tokensPerWord leaves an answer room for JSON and for identifiers.
	tokensPerWord = 3
)

var (
	rewordForm = mustForm("checkpoint")
	codeSpan   = lazy.MustCompile("`([^`]+)`")
)

// rewordable names the sections that are prose, in the note's order. The others never reach a model.
var rewordable = []string{"goal", "completed_work", "architecture_decisions", "next_steps"}

func proseOf(note *diagnostics.Checkpoint) map[string]*diagnostics.CheckpointSection {
	return map[string]*diagnostics.CheckpointSection{
		"goal": &note.Goal, "completed_work": &note.Completed, "architecture_decisions": &note.Decisions, "next_steps": &note.NextSteps,
	}
}

// Rewording is the prompt that asks for a checkpoint's prose to be improved.
type Rewording struct {
	Prompt
	redactor *redact.Redactor
	sent     []string
	data     redact.Text
}

// Reworded holds the new items of each section that was sent, by its name in JSON.
type Reworded map[string][]redact.Text

// Reword words a prompt of the style's budget at most, for an answer of at most answerTokens. A section is sent whole or not
// at all, and the longest is the first to be kept back.
func Reword(r *redact.Redactor, note *diagnostics.Checkpoint, style Style, answerTokens int) (*Rewording, error) {
	texts := map[string]redact.Text{}
	w := &Rewording{redactor: r}
	for _, name := range rewordable {
		if items := proseOf(note)[name].Items; len(items) > 0 {
			w.sent, texts[name] = append(w.sent, name), redact.Sprintf("Section %s:\n- %s", r.Text(name), redact.Join(items, "\n- "))
		}
	}
	if len(w.sent) == 0 {
		return nil, errors.New("the note has no prose")
	}
	for len(w.sent) > 0 {
		if err := w.word(texts, answerTokens/tokensPerWord, style.Language); err != nil {
			return nil, fmt.Errorf("word the prompt: %w", err)
		}
		if w.Tokens() <= style.Budget {
			return w, nil
		}
		longest := slices.MaxFunc(w.sent, func(a, b string) int { return len(texts[a].String()) - len(texts[b].String()) })
		w.sent = slices.DeleteFunc(w.sent, func(name string) bool { return name == longest })
	}
	return nil, overBudget(style.Budget, w.Prompt)
}

func (w *Rewording) word(texts map[string]redact.Text, words int, language string) error {
	var parts []redact.Text
	for _, name := range w.sent {
		parts = append(parts, texts[name])
	}
	w.data = redact.Join(parts, "\n\n")
	view := struct {
		Fence    redact.Text
		Words    int
		Language string
	}{fenceName(w.data), words, language}
	var err error
	w.Prompt, err = rewordForm.surround(w.redactor, view, view.Fence, w.data)
	return err
}

// Check returns the model's answer, redacted, or the reason to drop it. Every section that was sent must come back, and
// each code span must stand in what was sent. Whatever it says of other sections is ignored.
func (w *Rewording) Check(content string) (Reworded, error) {
	var got map[string][]string
	if err := json.Unmarshal([]byte(unfence(content)), &got); err != nil {
		return nil, misshapen(err)
	}
	answer := Reworded{}
	for _, name := range w.sent {
		for _, item := range got[name] {
			if text := w.redactor.Text(item).OneLine(); !text.IsZero() {
				answer[name] = append(answer[name], text)
			}
		}
		switch size := len(redact.Join(answer[name], "\n- ").String()); {
		case size == 0:
			return nil, fmt.Errorf("it leaves out the section %s", name)
		case size > maxRewordedBytes:
			return nil, fmt.Errorf("its section %s is over %d bytes", name, maxRewordedBytes)
		case slices.ContainsFunc(answer[name], w.invents):
			return nil, fmt.Errorf("its section %s names code that is not in the note", name)
		}
	}
	return answer, nil
}

func (w *Rewording) invents(item redact.Text) bool {
	return slices.ContainsFunc(codeSpan.FindAllStringSubmatch(item.String(), -1), func(span []string) bool {
		return !strings.Contains(w.data.String(), span[1])
	})
}

// Apply puts the new items in the note.
func (r Reworded) Apply(note *diagnostics.Checkpoint) {
	for name, section := range proseOf(note) {
		if items := r[name]; len(items) > 0 {
			section.Items = items
		}
	}
}
