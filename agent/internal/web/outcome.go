package web

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
)

// maxUndos bounds the decisions that one browser can take back. The newest stay.
const maxUndos = 20

// outcome is what came of a form. It is shown once, on the page that the form was sent from.
type outcome struct {
	Text string
	Tone render.Tone
	// UndoID is the decision that the Undo button takes back. After an undo, it is the previous one.
	UndoID string
	undo   decide.Undo
	// Typed holds the fields that a refusal puts back into the form.
	Typed url.Values
}

func done(text string) outcome { return outcome{Text: text, Tone: render.Good} }

// outcomes is what one browser has lately decided.
type outcomes struct {
	mu sync.Mutex
	// last is the outcome of the form with the hash lastForm. It is still to be shown on the page at showOn, unless that is empty.
	last     outcome
	lastForm [sha256.Size]byte
	showOn   string
	undos    []outcome
}

// take returns the outcome that the page at this path is to show, if any.
func (o *outcomes) take(path string) outcome {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.showOn != path {
		return outcome{}
	}
	o.showOn = ""
	return o.last
}

// decide carries a form out, and leads back to its page, so that a reload repeats nothing. A refusal leads there too.
// Each drawing of a page gives its forms a new value, so the very same form again is a double click, and does nothing more.
func (v *visit) decide() error {
	if v.page.decide == nil { // it needs no state
		return v.page.serve(v)
	}
	form, o := v.r.PostForm, &v.login.outcomes
	hash, back := sha256.Sum256([]byte(v.r.URL.Path+"?"+form.Encode())), landing(form.Get("back"))
	o.mu.Lock()
	defer o.mu.Unlock()
	if hash != o.lastForm {
		var result outcome
		err := v.withReader(v.r.Context(), func(d *query.Reader) (err error) {
			v.reader = d
			result, err = v.page.decide(v)
			return err
		})
		if err != nil {
			_, message := v.explain(err)
			result = outcome{Text: sentence(message), Tone: render.Critical, Typed: result.Typed}
		}
		if result.undo != nil {
			result.UndoID = rand.Text()
			o.undos = append(o.undos[max(len(o.undos)+1-maxUndos, 0):], result)
		}
		o.last, o.lastForm = result, hash
	}
	o.showOn, _, _ = strings.Cut(back, "?")
	http.Redirect(v.w, v.r, back, http.StatusSeeOther)
	return nil
}

func (v *visit) undo() (outcome, error) {
	o := &v.login.outcomes
	i := slices.IndexFunc(o.undos, func(done outcome) bool { return done.UndoID == v.r.PostForm.Get("undo") })
	if i < 0 {
		return outcome{}, refusal{http.StatusConflict, "That has been undone already, or is too long ago, so nothing was changed."}
	}
	if err := v.reader.Authority(v.r.Context()); err != nil {
		return outcome{}, err
	}
	left, err := o.undos[i].undo(v.r.Context(), v.reader.State())
	if err != nil {
		return outcome{}, err
	}
	result := done("Undone.")
	if left > 0 {
		kept := phrase.Plural(left, "finding was left, because it has", "findings were left, because they have")
		result = outcome{Text: kept + " changed since your decision. Any others are as they were before it.", Tone: render.Warning}
	}
	if o.undos = slices.Delete(o.undos, i, i+1); i > 0 {
		result.Text += " Before that: " + o.undos[i-1].Text
		result.UndoID = o.undos[i-1].UndoID
	}
	return result, nil
}
