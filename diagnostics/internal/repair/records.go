package repair

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// maxLine bounds the memory of a repair. It is well over a scan's limit, since a refused image makes a long line.
const maxLine = 128 << 20

// record is a whole one, with the place of its line. It lasts until the next is read.
type record struct {
	jsonview.Value
	part   *part
	offset int64
}

func open(path string) (*tail.Reader, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("read the transcript: %w", err)
	}
	return tail.Open(tail.Source{Path: path, Info: info}, tail.Cursor{}, tail.Options{All: true, Rewrites: true, ToEnd: true, Longest: maxLine})
}

// read yields every record that can be salvaged from the file's parts, and counts their damage.
func (f *file) read(ctx context.Context, t *tally, yield func(record) bool) error {
	for i := range f.parts {
		stopped := false
		err := f.parts[i].read(ctx, t, func(r record) bool {
			stopped = !yield(r)
			return !stopped
		})
		if err != nil || stopped {
			return err
		}
	}
	return nil
}

func (p *part) read(ctx context.Context, t *tally, yield func(record) bool) error {
	in, err := open(p.path)
	if err != nil {
		return err
	}
	defer in.Close()
	var salvager transcript.Salvager
	var pending loss // the lines that may yet make a split record
	for in.Next() && (p.bytes == 0 || in.Line().Offset < p.bytes) && ctx.Err() == nil {
		line := *in.Line()
		records, damage := salvager.Records(line)
		if damage != transcript.Sound || len(records) > 0 {
			t.note(line, records, damage, &pending)
		}
		for _, value := range records {
			if !yield(record{value, p, line.Offset}) {
				return nil
			}
		}
	}
	t.lose(pending) // a torn last line, which is no damage to any agent
	for _, skip := range in.Skipped() {
		if skip.Bytes > 0 {
			return fmt.Errorf("%d bytes of %s cannot be read, being a line of over %d MiB or no text, so a copy would lack them",
				skip.Bytes, p.path, maxLine>>20)
		}
	}
	return cmp.Or(in.Err(), ctx.Err())
}

// note counts a line's damage, and the bytes of it that are in no record.
func (t *tally) note(line tail.Line, records []jsonview.Value, damage transcript.Damage, pending *loss) {
	switch damage {
	case transcript.Piece:
		pending.bytes += len(line.Text)
		return
	case transcript.Split:
		*pending = loss{}
		t.damage[damage]++
		return
	}
	if pending.bytes > 0 {
		t.damage[transcript.Broken]++
		t.lose(*pending)
		*pending = loss{}
	}
	switch damage {
	case transcript.Sound:
	case transcript.Broken:
		*pending = loss{line.Path, line.Number, len(line.Text)}
	default:
		t.damage[damage]++
		left := weight(line.Text)
		for _, record := range records {
			left -= weight([]byte(record.Peek()))
		}
		t.lose(loss{line.Path, line.Number, left})
	}
}

// weight counts the bytes of text that are neither zero nor blank.
func weight(text []byte) int {
	n := len(text)
	for _, blank := range []byte("\x00 \t\r") {
		n -= bytes.Count(text, []byte{blank})
	}
	return n
}
