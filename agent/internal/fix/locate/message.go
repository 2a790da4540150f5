package locate

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	// maxMessageBytes is how much of a message is looked for.
	maxMessageBytes = 400
	// A phrase has at least minPhraseWords words, or is a whole run of two; and at least minPhraseBytes bytes.
	minPhraseWords = 3
	minPhraseBytes = 12
)

var (
	// varying parts a message where a value, or another message, was put into it.
	varying = lazy.MustCompile(`<\*>|\[redacted:[^\]]*\]|\S*…|[:;,] |["=()\[\]{}|\t]|\B'|'\B|[^\s"=]*[\d/][^\s"=]*|\b(ERROR|FATAL|CRITICAL|PANIC)\b`)
	comment = lazy.MustCompile(`^\s*(//|#|/?\*|--|"""|''')`)
	// stock are the words of the system's own errors, which a program tests for but does not write.
	stock = lazy.MustCompile(`(?i)^(no such (file or directory|host)|permission denied|connection (refused|timed out|reset( by peer)?)|` +
		`context (canceled|deadline exceeded)|no space left on device|too many open files|address already in use|unexpected EOF)$`)
)

// byMessage finds the lines whose string holds the longest phrase of the finding's message. A phrase that stands in more
// than maxGuesses places points nowhere.
func (r *Repo) byMessage(f finding.Finding) []Place {
	message := f.Title.String()
	if f.Kind != finding.LogError && len(f.Evidence) > 0 {
		// Only a log error's title is its template.
		message, _, _ = strings.Cut(f.Evidence[0].Text.String(), "\n")
	}
	runs := phrases(message[:min(len(message), maxMessageBytes)])
	if len(runs) == 0 {
		return nil
	}
	var best []Place
	longest := 0
	for _, source := range r.containing(r.Sources, "") {
		length, lines := longestPhrase(source.text, runs)
		if length > longest {
			best, longest = nil, length
		}
		for _, line := range lines {
			if length == longest {
				best = append(best, Place{Path: source.path, Line: line, Certainty: ByMessage})
			}
		}
	}
	if len(best) > maxGuesses {
		return nil
	}
	return best
}

// phrase is some words in a row. Its seed, the longest of them, is a quick test for many phrases at once.
type phrase struct{ text, seed string }

// phrases returns what may be literal in a message, the longest first: each stretch of at least half a run of words,
// since a value that has not yet varied looks like a word.
func phrases(message string) []phrase {
	var all []phrase
	for _, run := range varying.Split(message, -1) {
		words := strings.Fields(strings.TrimRight(run, " .:"))
		if stock.MatchString(strings.Join(words, " ")) {
			continue
		}
		least := max(min(minPhraseWords, len(words)), (len(words)+1)/2, 2)
		for n := least; n <= len(words); n++ {
			for i := 0; i+n <= len(words); i++ {
				if text := strings.Join(words[i:i+n], " "); len(text) >= minPhraseBytes {
					all = append(all, phrase{text, slices.MaxFunc(words[i:i+n], func(a, b string) int { return len(a) - len(b) })})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b phrase) int { return len(b.text) - len(a.text) })
	return all
}

// longestPhrase returns the length of the longest phrase that is in a string of the text, and the lines that have it.
func longestPhrase(text string, all []phrase) (length int, lines []int) {
	seeds := map[string]bool{}
	for _, p := range all {
		if _, known := seeds[p.seed]; !known {
			seeds[p.seed] = strings.Contains(text, p.seed)
		}
		if !seeds[p.seed] || !strings.Contains(text, p.text) {
			continue
		}
		for i, line := range splitLines(text) {
			if before, _, found := strings.Cut(line, p.text); found && strings.ContainsAny(before, "\"'`") && !comment.MatchString(line) {
				lines = append(lines, i+1)
			}
		}
		if len(lines) > 0 {
			return len(p.text), lines
		}
	}
	return 0, nil
}
