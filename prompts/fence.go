package prompts

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// fenceName returns an element name that does not occur in data. It comes from a hash of the data, not from chance, so
// that the prompt can be cached; text that tries to predict the name changes it.
func fenceName(data redact.Text) redact.Text {
	lower := strings.ToLower(data.String())
	for sum := sha256.Sum256([]byte(data.String())); ; sum = sha256.Sum256(sum[:]) {
		name := redact.Sprintf("data-%08x", binary.BigEndian.Uint32(sum[:]))
		if !strings.Contains(lower, name.String()) {
			return name
		}
	}
}

// fenced puts data, unchanged, in the element with this name.
func fenced(name, data redact.Text) redact.Text {
	return redact.Sprintf("<%s>\n%s\n</%s>", name, data, name)
}
