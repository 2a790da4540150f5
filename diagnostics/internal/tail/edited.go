package tail

import (
	"bytes"
	"slices"
	"strings"
)

// landmarkDigits is how many digits make a line unlikely to be logged twice: those of a time of day.
const landmarkDigits = 6

// findEdited places the live file after what it took over from the former one, if an editor kept that as NAME.bak, as
// `sed -i.bak` does. After a rotation to that name, the two have no lines in common.
func (o *opener) findEdited() {
	if o.live == nil || o.live.mark != nil || o.live.unpacker != nil {
		return
	}
	for _, old := range o.rotated {
		if k := old.mark; k != nil && k.Role == roleLive && k.Layout.Encoding == utf8Text && strings.HasSuffix(old.path, ".bak") {
			o.live.mark = o.live.after(old.file, k.Layout)
		}
	}
}

// after returns the place in f after the last of old's final lines that it holds, or nil. It takes two such lines.
func (f *file) after(old *file, l layout) (at *mark) {
	marks, count := landmarks(old)
	s := &scanner{in: f.from(0), layout: l, tally: &tally{}, last: func([]byte) int { return 0 }}
	s.begin(0, nil)
	defer s.release()
	next, matched := 0, 0
	for line := (Line{}); next < count && s.next(&line) && s.offset() <= 2*old.info.Size()+sampleSize; {
		places := marks[string(line.Text)]
		if i, _ := slices.BinarySearch(places, next); i < len(places) {
			if next, matched = places[i]+1, matched+1; matched >= min(2, count) {
				at = new(f.place(mark{Offset: s.offset(), Lines: s.lines, Layout: l}, s.buf[:s.pos]))
			}
		}
	}
	return at
}

// landmarks numbers the lines with a time in the last 64 KiB of a file.
func landmarks(f *file) (places map[string][]int, count int) {
	end := make([]byte, min(f.info.Size(), sampleSize))
	n, _ := f.ReadAt(end, f.info.Size()-int64(len(end))) // an error is met again when the file is read
	places = map[string][]int{}
	for line := range bytes.Lines(end[:n]) {
		digits := 0
		for _, c := range line {
			if '0' <= c && c <= '9' {
				digits++
			}
		}
		if digits >= landmarkDigits {
			text := string(bytes.TrimRight(line, "\r\n"))
			places[text], count = append(places[text], count), count+1
		}
	}
	return places, count
}
