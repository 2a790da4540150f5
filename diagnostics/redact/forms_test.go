package redact

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func examples(t *testing.T, name string) (lines []string) {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "# ") {
			lines = append(lines, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "⏎", "\n"))
		}
	}
	return lines
}

var formSlot = regexp.MustCompile(`\{([PWLABHDU])(\d*)\}`)

// fill draws the slots of a form, and returns the longest value too.
func (m maker) fill(form string) (text, secret string) {
	hex := func(n int) string {
		return fmt.Sprintf("%016x%016x%016x%016x", m.Uint64(), m.Uint64(), m.Uint64(), m.Uint64())[:n]
	}
	text = formSlot.ReplaceAllStringFunc(form, func(slot string) (value string) {
		n, _ := strconv.Atoi(slot[2 : len(slot)-1])
		switch slot[1] {
		case 'P':
			value = []string{"wT" + m.chars(9, alnum) + "7", "MapleOtter" + m.chars(4, digit), "harborwinter" + m.chars(4, digit)}[m.IntN(3)]
		case 'W':
			value = []string{"blue-fox-", "tr0ub4dor_", "p@ssw_", "sunshine"}[m.IntN(4)] + m.chars(2, digit)
		case 'L':
			value = m.chars(12, lower)
		case 'A':
			value = m.chars(n, alnum)
		case 'B':
			value = m.chars(n, base64Std)
		case 'H':
			value = hex(n)
		case 'D':
			value = m.chars(n, digit)
		case 'U':
			value = strings.Join([]string{hex(8), hex(4), hex(4), hex(4), hex(12)}, "-")
		}
		if len(value) >= len(secret) {
			secret = value
		}
		return value
	})
	return text, secret
}

// waysThrough redacts a text whole, as a stream, inside a JSON string, and line by line as a log's reader does.
func waysThrough(t *testing.T, r *Redactor, text string) map[string]string {
	var filtered, byLine strings.Builder
	require.NoError(t, r.Filter(&filtered, strings.NewReader(text)))
	var lines Lines
	for line := range strings.SplitSeq(text, "\n") {
		if masked := lines.Mask([]byte(line), false); masked != nil {
			line = string(masked)
		}
		byLine.WriteString(r.Text(line).s + "\n")
	}
	return map[string]string{"Text": r.Text(text).s, "Filter": filtered.String(), "JSON": r.Text(inJSON(text)).s, "Lines": byLine.String()}
}

// A drawn value now and then spells words by chance, so a form may fail one draw in twenty.
func TestSecretsGoInTheFormsThatToolsUse(t *testing.T) {
	r, m := redactor(t, Options{}), newMaker(7)
	for _, form := range examples(t, "secrets.txt") {
		leaks := map[string][]string{}
		for draw := range 20 {
			text, secret := m.fill([]string{"", "2026-03-01T09:02:18Z ERROR step 4 failed: "}[draw%2] + form)
			for way, got := range waysThrough(t, r, text) {
				if survives(secret, got) {
					leaks[way] = append(leaks[way], got)
				}
			}
		}
		for way, got := range leaks {
			if len(got) > 1 {
				t.Errorf("%s leaked %d times, as in %q", way, len(got), got[0])
			}
		}
	}
}

func TestCausesStay(t *testing.T) {
	r := redactor(t, Options{})
	for _, line := range examples(t, "causes.txt") {
		for _, text := range []string{line, "ERROR " + line} {
			assert.Equal(t, text, r.Text(text).s)
		}
	}
}
