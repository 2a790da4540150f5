package detect

// session.loop, within one reply: the same words stand 12 times in a row or more, over at least 600 bytes; or anything
// does, over 4,000 bytes; or 40 sentences in a row have each been said three times before. Key: the words.
//
// Look-alikes: a ruled line, the rows of a table, a list whose items share their wording, and output that is quoted.

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	minRepeats, minProseBytes, minOtherBytes = 12, 600, 4000
	// A sample of sampleBytes is taken every sampleStep bytes, and looked for again within maxPhrase bytes.
	sampleBytes, sampleStep, maxPhrase = 48, 256, 2000
	// A sentence is stale once it has been said staleAfter times. At most maxSentences different ones are counted.
	staleAfter, minStale, maxSentences = 3, 40, 4096
	// quotedBytes is how far into a reply the phrase is looked for, to be quoted.
	quotedBytes = 64 << 10
)

func repeatingReply(m *moment) {
	if m.Type != transcript.Reply || len(m.Text) < minProseBytes {
		return
	}
	_, times := repetitionIn(m.Text)
	if times == 0 {
		return
	}
	// The phrase is cut from the redacted reply, since it may begin inside a secret.
	words, _ := repetitionIn(m.Env.Redactor.Head([]byte(m.Text), quotedBytes).String())
	phrase := m.Env.Redactor.Text(strings.ToValidUTF8(words, "")).OneLine().Clip(60)
	title := redact.Sprintf("A reply repeats itself %d times", times)
	f := newFinding(finding.ID(finding.SessionLoop, "reply", phrase.String()), finding.SessionLoop, m.thread.ID, wording{
		title:  redact.Join([]redact.Text{title, phrase}, ": "),
		remedy: redact.Const("Rewind to before that reply, or compact the session, so that the model does not copy it. If it happens again, switch model."),
	}, m.Evidence())
	m.Env.Put(m.thread.key("reply-"+strconv.FormatUint(xxhash.Sum64String(m.Text), 16)), f)
}

// repetitionIn returns words that a reply repeats too often, and how often. Times is 0 if there are none.
func repetitionIn(reply string) (words string, times int) {
	text := withoutQuotations(reply)
	words, times = repeatedPhrase(text)
	if times == 0 {
		return staleSentence(text)
	}
	return words, times
}

// withoutQuotations drops code blocks, and lines that are indented or begin with ">". A quotation that runs to the end
// of the reply stays, since the model may never have found its way out of it.
func withoutQuotations(reply string) string {
	var kept strings.Builder
	kept.Grow(len(reply))
	fenced := false
	offset, settled := 0, 0
	for line := range strings.Lines(reply) {
		offset += len(line)
		switch bare := strings.TrimLeft(line, " \t"); {
		case transcript.Starts(bare, "```", "~~~"):
			fenced, settled = !fenced, offset
		case !fenced && bare != "\n" && !transcript.Starts(line, "    ", "\t", ">"):
			kept.WriteString(line)
			settled = offset
		}
	}
	kept.WriteString(reply[settled:])
	return kept.String()
}

// repeatedPhrase finds the first phrase that stands too often in a row.
func repeatedPhrase(text string) (phrase string, times int) {
	for at := 0; at+sampleBytes < len(text); at += sampleStep {
		length := 1 + strings.Index(text[at+1:min(at+maxPhrase+sampleBytes, len(text))], text[at:at+sampleBytes])
		if length == 0 {
			continue
		}
		start := at
		for start > 0 && text[start-1] == text[start-1+length] {
			start--
		}
		end := at + length
		for end < len(text) && text[end] == text[end-length] {
			end++
		}
		times = (end - start) / length
		if times < minRepeats || end-start < minProseBytes {
			continue
		}
		if end-start >= minOtherBytes || isProse(text[start:min(start+length+utf8.UTFMax, end)]) {
			return text[start : start+length], times
		}
		at = end
	}
	return "", 0
}

// staleSentence finds a model that goes round the same few sentences, in any order. It returns the one said most.
func staleSentence(text string) (sentence string, times int) {
	if strings.Count(text, "\n")+strings.Count(text, ". ") < minStale {
		return "", 0
	}
	said := map[string]int{}
	stale, looping := 0, false
	for line := range strings.Lines(text) {
		for next := range strings.SplitAfterSeq(line, ". ") {
			next = strings.TrimSpace(next)
			if next == "" {
				continue
			}
			count := said[next] + 1
			if count > 1 || len(said) < maxSentences {
				said[next] = count
			}
			switch {
			case count <= staleAfter:
				stale = 0
			case isProse(next):
				stale++
				looping = looping || stale >= minStale
				if count > times {
					sentence, times = next, count
				}
			}
		}
	}
	if !looping {
		return "", 0
	}
	return sentence, times
}

// isProse reports whether a phrase is words: no row of a table, and no run of encoded data.
func isProse(phrase string) bool {
	parted := strings.ContainsFunc(phrase, func(c rune) bool { return unicode.IsSpace(c) || c == '.' || c >= utf8.RuneSelf })
	return parted && strings.ContainsFunc(phrase, unicode.IsLetter) && !strings.Contains(phrase, "|")
}
