package session

// A turn ends in a question if its last line of prose is one, or if one of its last lines puts one to the reader and
// then lists the choices.
//
// Look-alikes: a question in code, in a quotation or as a heading; one that the reply goes on to answer; and a
// courtesy such as "Anything else?". The rules come from the ends of 413 real turns.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// closingBytes is how much of a reply's prose, from its end, may hold the question.
	closingBytes = 700
	// maxReply bounds the reply that is searched, and questionBytes the question that is kept.
	maxReply, questionBytes = 64 << 10, 200
)

var (
	// sentence matches up to a stop that a space or the line's end follows. It takes code and quotations whole.
	sentence = lazy.MustCompile("(?:`[^`]*`|\"[^\"]*\"|“[^”]*”|\\b(?:e\\.g|i\\.e|vs)\\.|.)*?(?:[.!?؟][*_)]*(?:\\s+|$)|[。！？]|$)")
	// toReader matches the words by which a question is for the person.
	toReader = lazy.MustCompile(`(?i)\b(?:want me to|(?:should|shall|may|can) (?:I|we)|(?:do|would|could|can|did|are) you|your (?:preference|call|choice))\b`)
	// courtesy matches a question that only says that the agent has finished.
	courtesy = lazy.MustCompile(`(?i)\b(?:any|some)thing else\b|\bany (?:other |further |more )?questions\b|\bwhat(?:['’]s| is) next\b|` +
		`\b(?:how|what)(?: else)? (?:can|may) I (?:help|assist|do for)\b|\bwhat(?: else)? (?:would you like|do you want|should we|shall we)(?: me)?(?: to)? (?:do|work on|tackle)(?: next| today| now)?\W*$`)
	lineMarker = lazy.MustCompile(`^(?:[-*+]|\d+[.)])\s+`)
)

// closingQuestion returns the question to the person with which a reply ends, or the zero text.
func closingQuestion(r *redact.Redactor, reply string) redact.Text {
	if len(reply) > maxReply {
		_, reply, _ = strings.Cut(reply[len(reply)-maxReply:], "\n")
	}
	if questionIn(reply) == "" { // few replies have one, and only those need redacting
		return redact.Text{}
	}
	return r.Head([]byte(questionIn(r.Text(reply).String())), 2*questionBytes).OneLine().Clip(questionBytes)
}

func questionIn(reply string) string {
	if !strings.ContainsAny(reply, "?？؟") {
		return ""
	}
	lines, after := prose(reply), 0
	for i, line := range slices.Backward(lines) {
		if question := questionOn(line, after == 0); question != "" {
			return cmp.Or(listedQuestion(lines[:i+1]), question)
		}
		if after += len(line); after > closingBytes {
			break
		}
	}
	return ""
}

// listedQuestion returns the whole of a question whose choices are a list, as after "Would you like me to:", or "".
func listedQuestion(lines []string) string {
	lead := len(lines) - 1
	for lead > 0 && lineMarker.MatchString(lines[lead]) {
		lead--
	}
	if lead == len(lines)-1 || !strings.HasSuffix(strings.TrimRight(lines[lead], "*"), ":") {
		return ""
	}
	if words := toReader.FindStringIndex(lines[lead]); words != nil {
		return strings.ReplaceAll(strings.Join(lines[lead:], " ")[words[0]:], "**", "")
	}
	return ""
}

// prose returns the lines of a reply that are not empty. Code, a quotation, a table's row and a heading have no words
// in it, but keep a place.
func prose(reply string) (lines []string) {
	fenced := false
	for line := range strings.Lines(reply) {
		line = strings.TrimSpace(line)
		fence := strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
		fenced = fenced != fence
		switch {
		case line == "":
		case fenced || fence || strings.ContainsAny(line[:1], ">|#"):
			lines = append(lines, "…")
		default:
			lines = append(lines, line)
		}
	}
	return lines
}

// questionOn returns a line from its first question for the person to its last. Any question that ends the reply is one.
func questionOn(line string, last bool) string {
	if !strings.ContainsAny(line, "?？؟") {
		return ""
	}
	sentences := sentence.FindAllString(lineMarker.ReplaceAllString(line, ""), -1)
	from, to := len(sentences), 0
	for i, s := range slices.Backward(sentences) {
		words := strings.TrimRight(s, "*_) \t")
		asks := strings.HasSuffix(words, "?") || strings.HasSuffix(words, "？") || strings.HasSuffix(words, "؟")
		if asks && !courtesy.MatchString(s) && (last && i == len(sentences)-1 || from == i+1 && to > 0 || toReader.MatchString(s)) {
			from, to = i, max(to, i+1)
		}
	}
	if to == 0 {
		return ""
	}
	return strings.ReplaceAll(strings.Join(sentences[from:to], ""), "**", "")
}
