package logs

// log.error: lines of level error or worse, grouped by template. Key: the template. It is critical if a line is
// fatal (fatal.go), and keeps the values that its template hides (values.go).
//
// Look-alikes: the word "error" in a line of another level, and the line that introduces a crash, which is the crash's.

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/crash"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxHeld bounds the error lines that are held back. The oldest is counted to make room.
	maxHeld = 8
	// sampled is how many of a template's first lines in a batch are evidence. So are its last, and the first ones with
	// a further value. The rest are only counted, which costs no redaction.
	sampled = 3
	// maxCounting bounds the templates that are counted outside the tally. With room for fewer than a miner holds, a log
	// that goes round its templates would pay for evidence on every line.
	maxCounting = template.MaxTemplates + 1

	titleBytes, programBytes = 200, 40
)

// heldLine is an error line that has not been counted for good.
type heldLine struct {
	Stream   uint64      `json:"stream"`
	Template redact.Text `json:"template"`
	Program  redact.Text `json:"program,omitzero"`
	At       time.Time   `json:"at"`
	// Title stands in for a template that has no word.
	Title    redact.Text    `json:"title,omitzero"`
	Words    []finding.Word `json:"words,omitempty"`
	Critical bool           `json:"critical,omitempty"`
	Lacks    lack           `json:"lacks,omitempty"`
	// Repeats is how many lines it stands for, or 0 if it is an ordinary one.
	Repeats int64 `json:"repeats,omitempty"`
	// Evidence is nil while raw stands in for it.
	Evidence *finding.Evidence `json:"evidence,omitempty"`
	// Key is set once it has been counted for now.
	Key string `json:"key,omitempty"`

	raw tail.Line
	// before leads up to raw, if led says that its evidence is to show that.
	before crash.LeadUp
	led    bool
	// count spares a second look-up by template, unless it has gone to the tally since.
	count *errorCount
}

// errorCounts holds a batch's error lines by template.
type errorCounts struct {
	byTemplate map[redact.Text]*errorCount
	spare      []*heldLine
	// recent spares most lines the hash of their template's text.
	recent [61]struct {
		template *template.Template
		count    *errorCount
	}
}

// of returns a template's count, or nil.
func (e *errorCounts) of(t *template.Template) *errorCount {
	known := &e.recent[t.Signature()%uint64(len(e.recent))]
	if known.template != t || known.count == nil || known.count.tallied {
		known.template, known.count = t, e.byTemplate[t.Text]
	}
	return known.count
}

type errorCount struct {
	finding.Finding
	// last is the newest line, if it is not in the evidence yet.
	last *heldLine
	// tallied says that nothing more may be counted here.
	tallied bool
}

func (r *Reader) hold(line *crash.Line) {
	message, repeats := unfolded(line.Message)
	if len(r.Held) == maxHeld {
		r.count(r.unhold(0))
	}
	held := r.errors.newHeld()
	held.Stream, held.At, held.Repeats, held.Critical = line.Stream, line.At, repeats, isCritical(line.Record)
	held.Program = r.values.program(line.Program)
	if !held.Program.IsZero() {
		held.Words = append(held.Words, finding.Word{Slot: finding.ProgramSlot, Text: held.Program})
	}
	if line.Level == record.Fatal {
		held.Words = append(held.Words, fatal)
	}
	form := line.MessageForm()
	if len(message) != len(line.Message) {
		form = memo.Form(message)
	}
	t := r.classify(held, message, form, line)
	held.Words = r.values.appendFields(held.Words, t, line.Record)
	held.Lacks = lackOf(line, t)
	text := line.Record.Text
	held.raw.Text = append(held.raw.Text[:0], text[:min(len(text), keptBytes)]...)
	held.raw.Path, held.raw.Offset, held.raw.Number = line.Path, line.Offset, line.Number
	held.led = held.count == nil || held.count.Count < sampled
	if held.led {
		held.before = line.Before.Copy(held.before)
	}
	r.Held = append(r.Held, held)
}

// classify gives a line the template and the values of a message of this form.
func (r *Reader) classify(held *heldLine, message []byte, form uint64, line *crash.Line) *template.Template {
	t, replaced := r.Templates.AddForm(r.env.Redactor, message, form)
	held.Template, held.Title = t.Text, redact.Text{}
	switch {
	case t.Text == template.Overflow:
		held.Words = append(held.Words, r.values.overflowed(held, message)...)
	case t.Wordless():
		held.Title = r.env.Redactor.Head(withoutTags(message), titleBytes)
		fallthrough
	default:
		held.Words = r.values.appendNames(held.Words, &r.Templates, t, message)
	}
	for _, old := range replaced {
		r.rename(old, t, r.values.program(line.Program))
	}
	held.count = r.errors.of(t)
	return t
}

var repeated = lazy.MustCompile(`^message repeated (\d{1,6}) times: \[ ?(.*)\]$`)

// unfolded takes apart the line that rsyslog writes in place of equal ones. Any other message has 0 repeats.
func unfolded(message []byte) (inner []byte, repeats int64) {
	if bytes.HasPrefix(message, []byte("message repeated ")) {
		if m := repeated.FindSubmatch(message); m != nil {
			repeats, _ = strconv.ParseInt(string(m[1]), 10, 64) // The pattern allows only a short number.
			return m[2], repeats
		}
	}
	return message, 0
}

// newHeld returns a line with no evidence, key or words. Its other fields are for the caller to set.
func (e *errorCounts) newHeld() *heldLine {
	if len(e.spare) == 0 {
		return &heldLine{}
	}
	held := e.spare[len(e.spare)-1]
	e.spare = e.spare[:len(e.spare)-1]
	held.Evidence, held.Key, held.Words = nil, "", held.Words[:0]
	return held
}

func (h *heldLine) evidence(env *fold.Env) *finding.Evidence {
	if h.Evidence == nil {
		h.Evidence = new(env.Quote(h.raw, h.At))
		if h.led {
			h.Evidence.Before = h.before.Lines()
		}
	}
	return h.Evidence
}

// lastHeld returns the index of a stream's last held line, or -1.
func (r *Reader) lastHeld(stream uint64) int {
	at := len(r.Held) - 1
	for at >= 0 && r.Held[at].Stream != stream {
		at--
	}
	return at
}

// release counts a stream's held lines for good, but for the last few, which a crash has taken.
func (r *Reader) release(stream uint64, taken int) {
	for i := len(r.Held) - 1; i >= 0 && taken > 0; i-- {
		if r.Held[i].Stream == stream {
			r.errors.spare = append(r.errors.spare, r.unhold(i))
			taken--
		}
	}
	for i := 0; i < len(r.Held); {
		if r.Held[i].Stream == stream {
			r.count(r.unhold(i))
		} else {
			i++
		}
	}
}

// unhold removes a held line.
func (r *Reader) unhold(i int) *heldLine {
	held := r.Held[i]
	for ; i+1 < len(r.Held); i++ { // There are too few for a call of copy to pay.
		r.Held[i] = r.Held[i+1]
	}
	r.Held = r.Held[:i]
	r.takeBack(held)
	return held
}

// takeBack undoes a line's count, if it has been counted for now.
func (r *Reader) takeBack(held *heldLine) {
	if held.Key != "" {
		r.env.Retract(errorID(held.Template), held.Key)
		held.Key = ""
	}
}

// addTo counts a line in its finding, and reports whether it has a value that the finding lacked.
func (h *heldLine) addTo(f *finding.Finding) (novel bool) {
	count := max(h.Repeats, 1)
	f.CountAt(h.At, count)
	if h.Critical {
		f.Severity = finding.Critical
	}
	for _, word := range h.Words {
		novel = f.CountValue(word.Slot, word.Text, count, h.At) || novel
	}
	return novel
}

func (r *Reader) count(held *heldLine) {
	count := held.count
	if count == nil || count.tallied {
		count = r.errors.byTemplate[held.Template]
	}
	if count == nil {
		if r.errors.byTemplate == nil || len(r.errors.byTemplate) == maxCounting {
			r.tallyErrors()
		}
		count = &errorCount{Finding: errorFinding(held)}
		r.errors.byTemplate[held.Template] = count
	}
	novel := held.addTo(&count.Finding)
	if count.last != nil {
		r.errors.spare = append(r.errors.spare, count.last)
	}
	count.last = held
	if count.Count <= sampled || novel && len(count.Evidence) < finding.MaxEvidence-1 {
		count.Evidence, count.last = append(count.Evidence, *held.evidence(r.env)), nil
	}
}

// tallyErrors moves the counts to the tally. The largest go first, since a store may not have room for them all.
func (r *Reader) tallyErrors() {
	largest := func(a, b *errorCount) int { return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.ID, b.ID)) }
	for _, count := range slices.SortedFunc(maps.Values(r.errors.byTemplate), largest) {
		r.tallyError(count)
	}
	r.errors.byTemplate = map[redact.Text]*errorCount{}
}

func (r *Reader) tallyError(count *errorCount) {
	if count.last != nil {
		count.Evidence = append(count.Evidence, *count.last.evidence(r.env))
	}
	count.tallied = true
	r.env.Add(count.Finding)
}

// flushErrors also counts the held lines, in a way that can be taken back.
func (r *Reader) flushErrors() {
	r.tallyErrors()
	for _, held := range r.Held {
		if held.Key == "" {
			evidence, f := *held.evidence(r.env), errorFinding(held)
			held.Key = finding.ID(finding.LogError, held.raw.Path, fmt.Sprint(evidence.Offset, held.At.UnixNano()))
			held.addTo(&f)
			f.Evidence = []finding.Evidence{evidence}
			r.env.Put(held.Key, f)
		}
	}
}

// rename makes all that was counted under a template follow it to a wider one.
func (r *Reader) rename(from redact.Text, to *template.Template, program redact.Text) {
	words := template.Words(r.env.Redactor, from, to)
	if count := r.errors.byTemplate[from]; count != nil {
		r.tallyError(count)
		delete(r.errors.byTemplate, from)
	}
	for _, held := range r.Held {
		if held.Template == from {
			held.Template, held.Words = to.Text, append(held.Words, words...)
		}
	}
	r.env.Rename(finding.Rename{From: errorID(from), To: errorID(to.Text), Title: errorTitle(program, to.Text), Words: words})
}

func errorID(text redact.Text) string { return finding.ID(finding.LogError, text.String()) }

func errorTitle(program, text redact.Text) redact.Text {
	if text.IsZero() {
		text = redact.Const("(an error with no message)")
	}
	return redact.Join([]redact.Text{program, text}, ": ").Clip(titleBytes)
}

// errorFinding returns the finding that a line belongs to, with no occurrence yet.
func errorFinding(held *heldLine) finding.Finding {
	text := held.Template
	if text.String() == template.Placeholder {
		text = held.Title
	}
	return finding.Finding{
		ID: errorID(held.Template), Kind: finding.LogError, Severity: finding.Warning, Title: errorTitle(held.Program, text),
		Remedy: redact.Const("Read the lines that led up to it, then search the program's source for the message. If it is expected, mute it."),
	}
}
