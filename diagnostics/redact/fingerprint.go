package redact

import (
	"crypto/sha256"
	"fmt"
)

// Fingerprint differs between redactors that were made with different options. It is too short to give one away.
func (r *Redactor) Fingerprint() [8]byte { return r.fingerprint }

func (o Options) fingerprint() [8]byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", o))
	return [8]byte(sum[:])
}
