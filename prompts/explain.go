package prompts

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"text/template"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxLabelBytes bounds a title, path, function name or remedy in a prompt. So does one labelShare'th of the
	// budget, so that labels cannot crowd out the evidence.
	maxLabelBytes = 300
	labelShare    = 32
	// minEvidenceBytes is the least of a finding's own line that is worth asking about.
	minEvidenceBytes = 80
)

var (
	//go:embed templates/explain.tmpl
	explainSource   string
	explainTemplate = template.Must(template.New("explain").Parse(explainSource))

	//go:embed templates/explain.schema.json
	explainSchema []byte
)

// ErrBudget means that not even the start of the finding's own line fits the token budget.
var ErrBudget = errors.New("the prompt does not fit its token budget")

// Subject is what an explanation is asked for.
type Subject struct {
	Finding finding.Finding
	// Status is one word for where the finding stands, such as "new".
	Status redact.Text
}

// Explanation is the prompt that asks for a finding's cause. It remembers the evidence as it was sent, to check the
// answer against.
type Explanation struct {
	Prompt
	redactor *redact.Redactor
	sent     []finding.Evidence
}

// Explain words a prompt of at most budget tokens, as [Prompt.Tokens] counts them. The least useful evidence is left
// out first, the finding's own line is cut last, and the prompt says so. Evidence keeps the ids that
// [finding.Finding.Numbered] gives it.
func Explain(r *redact.Redactor, subject Subject, budget int) (*Explanation, error) {
	subject.Finding = subject.Finding.Numbered()
	d := draft{redactor: r, subject: subject, ranked: byUse(subject.Finding.Evidence), labelBytes: min(maxLabelBytes, budget/labelShare)}
	if len(d.ranked) == 0 {
		return nil, errors.New("the finding has no evidence that an answer could quote")
	}
	fits := func(sent ...finding.Evidence) bool { return d.prompt(sent).Tokens() <= budget }
	sent := d.ranked
	if !fits(sent...) {
		sent = []finding.Evidence{cutToFit(d.ranked[0], fits)}
		for _, next := range d.ranked[1:] {
			if more := append(slices.Clip(sent), next); fits(more...) {
				sent = more
			}
		}
	}
	prompt := d.prompt(sent)
	if d.err != nil {
		return nil, fmt.Errorf("word the prompt: %w", d.err)
	}
	if prompt.Tokens() > budget {
		return nil, fmt.Errorf("%w of %d: it needs %d", ErrBudget, budget, prompt.Tokens())
	}
	return &Explanation{Prompt: prompt, redactor: r, sent: sent}, nil
}

// byUse ranks the evidence that has text: the finding's own line, then the rest from the newest back, and last whatever
// only repeats a text that ranks higher.
func byUse(evidence []finding.Evidence) []finding.Evidence {
	order := slices.DeleteFunc(slices.Clone(evidence), func(e finding.Evidence) bool { return e.Text.OneLine().IsZero() })
	if len(order) > 0 {
		slices.Reverse(order[1:])
	}
	var distinct, repeats []finding.Evidence
	for _, e := range order {
		if slices.ContainsFunc(distinct, func(seen finding.Evidence) bool { return seen.Text == e.Text }) {
			repeats = append(repeats, e)
		} else {
			distinct = append(distinct, e)
		}
	}
	return append(distinct, repeats...)
}

// cutToFit returns e with as much of its text as fits, but no less than minEvidenceBytes.
func cutToFit(e finding.Evidence, fits func(...finding.Evidence) bool) finding.Evidence {
	if fits(e) {
		return e
	}
	cut := func(limit int) finding.Evidence {
		short := e
		short.Text = e.Text.Clip(max(limit, minEvidenceBytes))
		return short
	}
	// The fence's name changes with the text, so size is not quite monotonic; but the search only ever ends just past
	// a length that it saw fit.
	tooLong := sort.Search(len(e.Text.String()), func(limit int) bool { return !fits(cut(limit)) })
	return cut(tooLong - 1)
}

// draft words one subject with any choice of its evidence. It keeps the first error in err.
type draft struct {
	redactor   *redact.Redactor
	subject    Subject
	ranked     []finding.Evidence
	labelBytes int
	err        error
}

// frame is what the templates see. It holds no watched text: that goes only inside the fence.
type frame struct {
	Kind          finding.Kind
	Severity      finding.Severity
	Status, Fence redact.Text
	Count         int64
	Sessions      int
	Cut           string
	LeftOut       []string
}

func (d *draft) prompt(sent []finding.Evidence) Prompt {
	f := d.subject.Finding
	view := frame{Kind: f.Kind, Severity: f.Severity, Status: d.subject.Status, Count: f.Count, Sessions: len(f.Sessions)}
	parts := []redact.Text{d.heading(f)}
	for _, whole := range f.Evidence {
		if i := indexOf(sent, whole.ID); i >= 0 {
			parts = append(parts, d.evidence(sent[i]))
			if sent[i].Text != whole.Text {
				view.Cut = whole.ID
			}
		} else if indexOf(d.ranked, whole.ID) >= 0 {
			view.LeftOut = append(view.LeftOut, whole.ID)
		}
	}
	data := redact.Join(parts, "\n\n")
	view.Fence = fenceName(data)
	var schema bytes.Buffer
	d.keep(json.Compact(&schema, explainSchema))
	// The pieces are joined after redaction. Redacting the whole again would let an unclosed key block in a log swallow
	// the end of the fence.
	user := []redact.Text{d.render("before", view), fenced(view.Fence, data), d.render("after", view)}
	return Prompt{System: d.render("system", view), User: redact.Join(user, "\n\n"), Schema: schema.Bytes()}
}

func (d *draft) render(name string, view frame) redact.Text {
	var text strings.Builder
	d.keep(explainTemplate.ExecuteTemplate(&text, name, view))
	return d.redactor.Text(text.String())
}

func (d *draft) keep(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *draft) evidence(e finding.Evidence) redact.Text {
	place := d.label(e.Path)
	if e.Line > 0 {
		place = redact.Sprintf("%s line %d", place, e.Line)
	}
	if !e.Time.IsZero() {
		place = redact.Sprintf("%s at %s", place, d.redactor.Text(e.Time.UTC().Format(time.RFC3339)))
	}
	return redact.Sprintf("Evidence %s, from %s:\n%s", d.redactor.Text(e.ID), place, e.Text)
}

func (d *draft) heading(f finding.Finding) redact.Text {
	lines := []redact.Text{redact.Sprintf("Title: %s", d.label(f.Title))}
	if at := f.Location; at != nil {
		lines = append(lines, redact.Sprintf("Location: %s in %s line %d", d.label(at.Function), d.label(at.File), at.Line))
	}
	if !f.Remedy.IsZero() {
		lines = append(lines, redact.Sprintf("Advice already given: %s", d.label(f.Remedy)))
	}
	return redact.Join(lines, "\n")
}

func (d *draft) label(text redact.Text) redact.Text { return text.OneLine().Clip(d.labelBytes) }

func indexOf(evidence []finding.Evidence, id string) int {
	return slices.IndexFunc(evidence, func(e finding.Evidence) bool { return e.ID == id })
}
