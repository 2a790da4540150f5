package tail

import "io"

// stream is an input that can be read only once.
type stream struct {
	in      io.Reader
	started bool
	split   func(sample []byte) bool
}

// Stream reads standard input or a command's output to its end. Lines carry name as their path.
func Stream(r io.Reader, name string) *Reader {
	return &Reader{stream: &stream{in: r}, line: Line{Path: name}}
}

// StreamRecords is [Stream] for an input that may be a JSON list, with split as in [Options]. Sample must be called first.
func StreamRecords(r io.Reader, name string, split func(sample []byte) bool) *Reader {
	return &Reader{stream: &stream{in: r, split: split}, line: Line{Path: name}}
}

// startStream waits for no more than the first line, so that a filter on a slow pipe keeps up.
func (r *Reader) startStream() {
	if r.stream.started || r.done {
		return
	}
	r.stream.started = true
	s := r.streamScanner()
	for s.err == nil && len(s.buf) < sniffSize && (len(s.buf) < 2 || s.lineEnd(s.buf) < 0) {
		s.fill()
	}
	l, text := sniff(s.buf)
	if !text {
		rest, _ := io.Copy(io.Discard, s.in) // only counted; draining lets the writer finish
		r.skip(reasonBinary, int64(len(s.buf))+rest)
		r.done = true
		return
	}
	s.layout = l.withRecords(s.buf[l.Start:], r.stream.split)
	s.takeSpan(int(s.Start))
}

func (r *Reader) streamScanner() *scanner {
	if r.scan == nil {
		r.scan = &scanner{in: r.stream.in, tally: &r.tally, last: func(raw []byte) int { return len(raw) }}
		r.scan.begin(0, nil)
	}
	return r.scan
}

func (r *Reader) sampleStream() []byte {
	if r.done {
		return nil
	}
	s := r.streamScanner()
	for s.err == nil && len(s.buf) < sampleSize {
		s.fill()
	}
	if r.startStream(); r.done {
		return nil
	}
	return s.sample(s.buf[s.pos:])
}
