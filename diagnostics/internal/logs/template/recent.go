package template

import "hash/maphash"

// recentMessages is how many messages are remembered, at most.
const recentMessages = 256

// recent remembers the templates of the last messages. Errors come in bursts of equal lines, and a hash of one costs a
// small part of reading its shape.
type recent struct {
	seed    maphash.Seed
	entries [recentMessages]recentMessage
}

type recentMessage struct {
	hash     uint64
	template *Template
}

func newRecent() *recent { return &recent{seed: maphash.MakeSeed()} }

// entry returns the message's place, whose template is nil unless it is remembered.
func (r *recent) entry(message []byte) *recentMessage {
	hash := maphash.Bytes(r.seed, message)
	entry := &r.entries[hash%recentMessages]
	if entry.hash != hash {
		*entry = recentMessage{hash: hash}
	}
	return entry
}

// forget is for when the templates have changed.
func (r *recent) forget() { clear(r.entries[:]) }
