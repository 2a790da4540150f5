package redact

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// seeded returns a maker, and how many rounds to run: a hundred times as many under SNAGWATCH_LONG=1.
func seeded(t *testing.T, rounds int) (maker, int) {
	seed, err := strconv.ParseUint(os.Getenv("SNAGWATCH_SEED"), 10, 64)
	if err != nil {
		seed = 1
	}
	t.Logf("SNAGWATCH_SEED=%d", seed)
	if os.Getenv("SNAGWATCH_LONG") == "1" {
		rounds *= 100
	}
	return newMaker(seed), rounds
}

var syntax = append(strings.Fields(`password PASSWORD pwd token key value Cookie Authorization Bearer sig p_w_d otp = : " ' \ \\ \n \t \/
	\u0041 \u003c \u001b[ \x1B[ \033[ %3D @ a.io :// / /home/ \Users\ users ann -home- -Users- --token -u -p - . _ [ ] < > </ , ; & | … ~
	x 1 12 é [redacted:secret] $ -----BEGIN mysql ghp_ sk-`),
	" ", "\n", "\t", "\x1b[", "\x7f", "\xff", "m", " PRIVATE KEY-----", "identified by ")

// jumble returns pieces of syntax, of secrets' usual forms and of generated words, in any order.
func (m maker) jumble() string {
	var s strings.Builder
	for range m.IntN(16) {
		switch form := namedForms[m.IntN(len(namedForms))]; m.IntN(8) {
		case 0:
			s.WriteString(m.chars(m.IntN(30), runChar))
		case 1:
			s.WriteString(strings.ReplaceAll(form[m.IntN(len(form)/2):], "§", m.chars(m.IntN(30), alnum)))
		default:
			s.WriteString(syntax[m.IntN(len(syntax))])
		}
	}
	return s.String()
}

// checkPrefilters compares each fast search with one that stops at every byte.
func checkPrefilters(t *testing.T, s string) {
	prefiltered, plain := scanner{s: s}, scanner{s: s}
	prefiltered.punctuation()
	for i := 0; i < len(s); {
		i = max(i+1, plain.punctuationAt(i))
	}
	require.Equal(t, plain.found, prefiltered.found, "punctuation in %q", s)
	require.Equal(t, plainInert(s), inertOnce(s), "%q", s)

	prefiltered, plain = scanner{s: s}, scanner{s: s}
	prefiltered.cues()
	plainCues(&plain)
	require.Equal(t, plain, prefiltered, "cues in %q", s)
	for w := range strings.FieldsFuncSeq(s, func(c rune) bool { return c < 0x80 && (endsPiece[c] || c == '=') }) {
		require.Equal(t, oddsOfAny(w), oddsOf(w), w)
	}

	same := func(search string, i, want, got int) {
		if want != got {
			t.Fatalf("%s from %d in %q is %d, not %d", search, i, s, got, want)
		}
	}
	for i := range len(s) + 1 {
		for _, sub := range []string{"earer ", "/home/ann", "/a", "x"} {
			same("indexCommon", i, indexFrom(s, sub, i), indexCommon(s, sub, i))
		}
		same("nextKeyLabel", i, indexFrom(s, keyLabel, i), nextKeyLabel(s, i))
		same("nextEscapedBreak", i, indexFrom(s, `\n`, i), nextEscapedBreak(s, i))
		same("nextJSONEscape", i, plainJSONEscape(s, i), nextJSONEscape(s, i))
		if !is(at(s, i-1), runChar) || !is(at(s, i), runChar) {
			start, end := nextRun(s, i)
			same("nextRun", i, plainRun(s, i), start)
			same("runEnd", start, skip(s, start, runChar), end)
		}
		if name := nameBefore(s, i); !mayNameSecret(s, i) && (secrecyOf(name) != plainName || strings.EqualFold(name, "value")) {
			t.Fatalf("the name %q is turned away in %q", name, s)
		}
	}
}

func plainCues(sc *scanner) {
	var last uint32
	for i := 0; i <= len(sc.s); i++ {
		first, c := cueStarts[last&(1<<15-1)], uint32(at(sc.s, i)&31)
		last = last<<5 | c
		if first>>c&1 != 0 && i >= 3 && is(sc.s[i-2], dotted) {
			i, last = sc.cueAt(i-2), 0
		}
	}
}

func plainInert(s string) string {
	var out strings.Builder
	for i := 0; i < len(s); {
		n, shown, changed := 1, "", false
		if c := s[i]; c < ' ' || c > '~' || c == '\\' {
			n, shown, changed = inertAt(s, i)
		}
		if !changed {
			shown = s[i : i+n]
		}
		out.WriteString(shown)
		i += n
	}
	return out.String()
}

func plainJSONEscape(s string, from int) int {
	for i := from; i < len(s); i++ {
		if next := at(s, skipBackslashes(s, i)); s[i] == '\\' && (next == 'u' || next == '/') {
			return i
		}
	}
	return -1
}

func plainRun(s string, from int) int {
	for from < len(s) && skip(s, from, runChar)-from < minRun {
		from++
	}
	return from
}

func TestThePrefiltersChangeNoResult(t *testing.T) {
	m, rounds := seeded(t, 10_000)
	for range rounds {
		checkPrefilters(t, m.jumble())
	}
}

func FuzzPrefilters(f *testing.F) {
	for m, i := newMaker(1), 0; i < 50; i++ {
		f.Add(m.jumble())
	}
	f.Fuzz(func(t *testing.T, s string) { checkPrefilters(t, s[:min(len(s), 512)]) })
}
