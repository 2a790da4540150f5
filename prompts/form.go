package prompts

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

//go:embed templates
var templates embed.FS

// ErrBudget means that not even the least that is worth asking fits the token budget.
var ErrBudget = errors.New("the prompt does not fit its token budget")

// SmallBudget is the largest budget that gets the small form of a prompt. That suits a small model: it has short
// instructions with an example, little evidence, and no free choice of what to ask for.
const SmallBudget = 4000

// Style is what the user has set for every prompt.
type Style struct {
	// Budget is the most tokens in a prompt, as [Prompt.Tokens] counts them.
	Budget int
	// Language is that of the answer's prose. If it is empty the prompt, which is English, names none.
	Language string
}

// form is one sort of prompt: a template that defines "system" and "after", and a schema.
type form struct {
	// template parses it on first use, since most runs word no prompt.
	template func() *template.Template
	schema   string
}

// frame is what a form's template sees. It holds no watched text: that goes only inside the fence.
type frame struct {
	Language, LeftOut, Menu string
	Linked                  bool
	// InRepository and InLogs say which look-ups are on offer.
	InRepository, InLogs bool
}

func mustForm(name string) form {
	parse := func() *template.Template {
		return template.Must(template.ParseFS(templates, "templates/"+name+".tmpl"))
	}
	return form{template: sync.OnceValue(parse)}.withSchema(name)
}

// withSchema returns the form with the schema of this name.
func (f form) withSchema(name string) form {
	var schema bytes.Buffer
	source, err := templates.ReadFile("templates/" + name + ".schema.json")
	if err = errors.Join(err, json.Compact(&schema, source)); err != nil {
		panic(err)
	}
	f.schema = schema.String()
	return f
}

// fill words a prompt about data. In the schema, ids take the place of "IDS", and menu that of "MENU".
func (f form) fill(r *redact.Redactor, view frame, data redact.Text, ids, menu []string) (Prompt, error) {
	var system, after strings.Builder
	if err := errors.Join(f.template().ExecuteTemplate(&system, "system", view), f.template().ExecuteTemplate(&after, "after", view)); err != nil {
		return Prompt{}, fmt.Errorf("word the prompt: %w", err)
	}
	enum := func(values []string) string { return `"` + strings.Join(values, `","`) + `"` }
	schema := strings.NewReplacer(`"IDS"`, enum(ids), `"MENU"`, enum(menu)).Replace(f.schema)
	// The pieces are joined after redaction. Redacting the whole again would let an unclosed key block in a log swallow
	// the end of the fence.
	user := redact.Sprintf("%s\n%s", fenced(fenceName(data), data), r.Text(after.String()))
	return Prompt{System: r.Text(system.String()), User: user, Schema: json.RawMessage(schema)}, nil
}

// surround words a prompt whose template also defines "before", and names the fence around the data.
func (f form) surround(r *redact.Redactor, view any, fence, data redact.Text) (prompt Prompt, err error) {
	render := func(name string) redact.Text {
		var text strings.Builder
		err = errors.Join(err, f.template().ExecuteTemplate(&text, name, view))
		return r.Text(text.String())
	}
	prompt.System = render("system")
	prompt.User = redact.Join([]redact.Text{render("before"), fenced(fence, data), render("after")}, "\n\n")
	prompt.Schema = json.RawMessage(f.schema)
	return prompt, err
}

func overBudget(budget int, p Prompt) error {
	return fmt.Errorf("%w of %d: it needs %d", ErrBudget, budget, p.Tokens())
}
