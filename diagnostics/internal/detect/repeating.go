package detect

// session.loop, within one reply: the same words stand 12 times in a row or more, over at least 600 bytes. Key: the words.
//
// Look-alikes: a ruled line, the rows of a table, and output or test data that is quoted in a closed block of code.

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
	minRepeats, minRepeatedBytes = 12, 600
	// A sample of sampleBytes is taken every sampleStep bytes, and looked for again within maxPhrase bytes.
	sampleBytes, sampleStep, maxPhrase = 48, 256, 2000
	// quotedBytes is how far into a reply the phrase is looked for, to be quoted.
	quotedBytes = 64 << 10
)

func repeatingReply(m *moment) {
	if m.Type != transcript.Reply || len(m.Text) < minRepeatedBytes {
		return
	}
	_, _, times := repeatedPhrase(m.Text)
	if times == 0 {
		return
	}
	// The phrase is cut from the redacted reply, since it may begin inside a secret.
	masked := m.Env.Redactor.Head([]byte(m.Text), quotedBytes).String()
	start, length, _ := repeatedPhrase(masked)
	phrase := m.Env.Redactor.Text(strings.ToValidUTF8(masked[start:start+length], "")).OneLine().Clip(60)
	title := redact.Sprintf("A reply repeats itself %d times", times)
	f := newFinding(finding.ID(finding.SessionLoop, "reply", phrase.String()), finding.SessionLoop, m.thread.ID, wording{
		title:  redact.Join([]redact.Text{title, phrase}, ": "),
		remedy: redact.Const("Rewind to before that reply, or compact the session, so that the model does not copy it. If it happens again, switch model."),
	}, m.Evidence())
	m.Env.Put(m.thread.key("reply-"+strconv.FormatUint(xxhash.Sum64String(m.Text), 16)), f)
}

// repeatedPhrase finds the first phrase of prose that is repeated too often. Times is 0 if there is none.
func repeatedPhrase(text string) (start, length, times int) {
	for at := 0; at+sampleBytes < len(text); at += sampleStep {
		length = 1 + strings.Index(text[at+1:min(at+maxPhrase+sampleBytes, len(text))], text[at:at+sampleBytes])
		if length == 0 {
			continue
		}
		start = at
		for start > 0 && text[start-1] == text[start-1+length] {
			start--
		}
		end := at + length
		for end < len(text) && text[end] == text[end-length] {
			end++
		}
		times = (end - start) / length
		if times < minRepeats || end-start < minRepeatedBytes {
			continue
		}
		if isProse(text[start:min(start+length+utf8.UTFMax, end)]) && !inCodeBlock(text, start, end) {
			return start, length, times
		}
		at = end
	}
	return 0, 0, 0
}

func isProse(phrase string) bool {
	return strings.ContainsFunc(phrase, unicode.IsLetter) && !strings.Contains(phrase, "|")
}

func inCodeBlock(text string, start, end int) bool {
	const fence = "```"
	return strings.Count(text[:start], fence)%2 == 1 && strings.Contains(text[end:], fence)
}
