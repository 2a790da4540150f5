package crash

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
)

// whole reads a record that holds its trace in a field or in its message. The stack is tried alone first, because a
// message often repeats its first line.
func (f *Finder) whole(env *fold.Env, line *Line) Claim {
	in := &input{env: env, line: line, inner: true}
	if hasZerologStack(line) && f.zerolog(in) || f.within(in, line.Stack) || f.within(in, line.Message, line.Stack) {
		return Taken
	}
	f.age(env, line.Stream, nil)
	return Free
}

// within reads texts apart from the traces that are open, and reports whether they held a crash. Their last one stays
// open for the exit lines that may follow.
func (f *Finder) within(in *input, texts ...[]byte) bool {
	inner := Finder{Known: f.Known, Crashes: f.Crashes}
	if t := openGoField(in, texts[0]); t != nil {
		inner.add(in, t)
	}
	for _, text := range texts {
		for line := range bytes.Lines(text) {
			in.text = bytes.TrimRight(line, "\r\n")
			inner.next(in)
		}
	}
	if inner.Crashes == f.Crashes {
		return false
	}
	f.Known, f.Crashes = inner.Known, inner.Crashes
	for _, t := range inner.Open {
		if t.Sure {
			f.end(in.env, func(other *trace) bool { return other.Stream == t.Stream })
			f.push(in.env, t)
		}
	}
	return true
}
