package verify

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// excerptLines of a command's output are kept from its start, and as many from its end.
	excerptLines = 25
	maxLineBytes = 240
	// maxListed is how many tests a sentence names. The rest are counted.
	maxListed = 10
)

// excerpt is the start and end of text, which r printed.
func (v *Verifier) excerpt(r run, text string) redact.Text {
	// It is redacted whole before it is cut, since a secret can span lines.
	var lines []redact.Text
	all := strings.Split(strings.TrimSpace(v.redactor.Text(text).String()), "\n")
	for i, line := range all {
		if i < excerptLines || i >= len(all)-excerptLines {
			lines = append(lines, v.redactor.Text(line).Clip(maxLineBytes))
		} else if i == excerptLines {
			lines = append(lines, redact.Sprintf("[%d lines left out]", len(all)-2*excerptLines))
		}
	}
	if r.Exceeded != "" {
		lines = append(lines, redact.Sprintf("[it %s]", v.stopped(r)))
	}
	return redact.Join(lines, "\n")
}

func (v *Verifier) stopped(r run) redact.Text {
	return redact.Sprintf("was stopped at the sandbox's %s limit", v.redactor.Text(r.Exceeded))
}

func (v *Verifier) testName(name string) redact.Text {
	return v.redactor.Text(name).OneLine().Clip(maxLineBytes)
}

func (v *Verifier) testNames(names []string) redact.Text {
	var shown []redact.Text
	for _, name := range names {
		shown = append(shown, v.testName(name))
	}
	return list(shown)
}

func list(names []redact.Text) redact.Text {
	if len(names) > maxListed {
		return redact.Sprintf("%s and %d more", redact.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return redact.Join(names, ", ")
}

func digest(s string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s))) }
