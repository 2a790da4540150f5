package redact

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxFilterLine is the longest line that Filter redacts whole. Of a longer one it shows the first longLineHead bytes.
	maxFilterLine = 16 << 20
	longLineHead  = 4 << 10
	filterBuffer  = 64 << 10
)

// Filter copies src to dst, redacted line for line and with the same line ends. It decodes UTF-16 that has a byte
// order mark, and writes out what it has before each read, so it can follow a growing log. Of a line above 16 MiB it
// writes the start, and says that the rest was withheld.
func (r *Redactor) Filter(dst io.Writer, src io.Reader) error {
	out := bufio.NewWriterSize(dst, filterBuffer)
	in := bufio.NewReaderSize(decodeBOM(flushingReader{src, out}), filterBuffer)
	var line inputLine
	f := lineFilter{Redactor: r, out: out}
	for {
		readErr := line.read(in)
		// A line that a failed read cut short may hold half a secret.
		if readErr == nil || errors.Is(readErr, io.EOF) {
			f.write(&line)
		}
		if readErr == nil {
			continue
		}
		if err := out.Flush(); err != nil {
			return fmt.Errorf("write redacted text: %w", err)
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		return fmt.Errorf("read text to redact: %w", readErr)
	}
}

// lineFilter carries from one line to the next what a secret of several lines needs.
type lineFilter struct {
	*Redactor
	out   *bufio.Writer
	lines Lines
}

// write leaves errors in the writer, which reports them when it is flushed.
func (f *lineFilter) write(line *inputLine) {
	if line.size > maxFilterLine {
		_, _ = fmt.Fprintf(f.out, "%s [rest withheld: the line has %d bytes, and the limit is %d]%s",
			f.Head(line.text, longLineHead), line.size, maxFilterLine, line.ending)
		f.lines.Key = keyPatience // A key may have begun in what was not read.
		return
	}
	// No part of the string outlives this call, and a copy of each line would be a third of the garbage.
	sc := scanner{s: inert(unsafe.String(unsafe.SliceData(line.text), len(line.text)))}
	f.lines.Key = sc.keyBlocks(f.lines.Key)
	f.lines.next(&sc)
	if len(sc.found) > 0 {
		sc.found = append(sc.found, f.find(sc.s)...)
	}
	_, _ = f.out.WriteString(f.settle(apply(sc.s, sc.found)).s)
	_, _ = f.out.WriteString(line.ending)
}

// inputLine is a line of size bytes, of which text holds a bounded start.
type inputLine struct {
	text   []byte
	size   int
	ending string
}

func (l *inputLine) read(in *bufio.Reader) error {
	*l = inputLine{text: l.text[:0]}
	for endsInCR := false; ; {
		chunk, err := in.ReadSlice('\n')
		if chunk = bytes.TrimSuffix(chunk, []byte("\n")); len(chunk) > 0 {
			endsInCR = chunk[len(chunk)-1] == '\r'
		}
		if l.size += len(chunk); len(l.text) <= maxFilterLine {
			l.text = append(l.text, chunk...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err == nil {
			l.ending = "\n"
			if endsInCR {
				l.ending, l.size, l.text = "\r\n", l.size-1, l.text[:len(l.text)-1]
			}
		}
		return err
	}
}

// decodeBOM drops a byte order mark and decodes what it announces. It waits for more than one byte only if the first
// could open a mark.
func decodeBOM(src io.Reader) io.Reader {
	in := bufio.NewReader(src)
	first, err := in.Peek(1)
	if err != nil {
		return failedReader{err}
	}
	if first[0] == 0xef || first[0] >= 0xfe {
		return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	return in
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

// flushingReader flushes the output before each read, since any read may block.
type flushingReader struct {
	src io.Reader
	out *bufio.Writer
}

func (f flushingReader) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.src.Read(p)
}
