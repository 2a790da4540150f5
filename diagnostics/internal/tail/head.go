package tail

import "slices"

// gap is the unread head of a file that was read from the middle.
type gap struct {
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to"`
	// Lines and Skipping are those of a mark at From.
	Lines    int64 `json:"lines,omitempty"`
	Skipping bool  `json:"skipping,omitempty"`
}

func (g gap) size() int64 { return max(g.To-g.From, 0) }

// SkippedHead returns the skip of the heads that first sight left out and no read has gone back for. Its Bytes are 0 if
// there are none.
func (c Cursor) SkippedHead() Skip {
	skip := Skip{Reason: reasonHead}
	for _, m := range c.Marks {
		if m.Missed == 0 {
			skip.Bytes += m.Gap.size()
		}
	}
	return skip
}

// WithSkippedHead upgrades a cursor from before marks kept their gaps, given the bytes that first sight skipped. It
// returns false unless just one file was read from the middle.
func (c Cursor) WithSkippedHead(bytes int64) (Cursor, bool) {
	fromMiddle := func(m mark) bool { return m.Lines < 0 }
	i := slices.IndexFunc(c.Marks, fromMiddle)
	if i < 0 || slices.ContainsFunc(c.Marks[i+1:], fromMiddle) || c.Marks[i].Layout.Start+bytes+firstSightBytes/2 > c.Marks[i].Offset {
		return c, false
	}
	c.Marks = slices.Clone(c.Marks)
	start := c.Marks[i].Layout.Start
	c.Marks[i].Gap = gap{From: start, To: start + bytes}
	return c, true
}

// InHead reports whether the line that Next moved to is in a head that was skipped, and so is older than lines that
// were given before.
func (r *Reader) InHead() bool { return r.current < len(r.parts) && r.parts[r.current].until > 0 }

// lastStretch moves at to the first line that starts in the last firstSightBytes of the file.
func (o *opener) lastStretch(f *file, at mark) mark {
	l := at.Layout
	if l.Records {
		return at // where a record starts cannot be told from the middle
	}
	excess := f.length() - firstSightBytes - l.Start
	if excess <= 0 {
		return at
	}
	unit := int64(l.unit())
	offset, found := findLineEnd(f, l, l.Start+(excess-1)/unit*unit, firstSightBytes)
	o.partial = true
	return mark{Offset: offset, Lines: -1, Layout: l, Skipping: !found, Gap: gap{From: l.Start, To: offset}}
}

// headOf returns the part that reads a mark's gap.
func headOf(f *file, at mark) part {
	g := at.Gap
	start := mark{Offset: g.From, Lines: g.Lines, Skipping: g.Skipping, Layout: at.Layout}
	return part{file: f, at: f.place(start, f.before(g.From)), final: true, until: g.To}
}

// remainder returns what is left of a head, once it has been read up to the mark.
func (p *part) remainder(at mark) gap {
	if at.Offset >= p.until {
		return gap{}
	}
	return gap{From: at.Offset, To: p.until, Lines: at.Lines, Skipping: at.Skipping}
}
