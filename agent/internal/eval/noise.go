package eval

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// noiseLasts is how long a case's routine lines go on, from an hour before it is judged.
const noiseLasts = 40 * time.Minute

// noise is routine lines that bury a built-in case's cause, so that the case need not spell out hundreds of them.
type noise struct {
	File  string `toml:"file"`
	Count int    `toml:"count"`
	// Lines are used in turn, with {n} replaced by a count.
	Lines []string `toml:"lines"`
}

// mixedInto returns a log with the lines spread evenly through it. Each of its own lines must start with its time.
func (n noise) mixedInto(log []byte) []byte {
	lines := slices.Collect(strings.Lines(string(log)))
	for i := range n.Count {
		at := asOf.Add(noiseLasts*time.Duration(i)/time.Duration(n.Count) - time.Hour)
		text := strings.ReplaceAll(n.Lines[i%len(n.Lines)], "{n}", strconv.Itoa(i+1))
		lines = append(lines, at.Format(time.DateTime)+" "+text+"\n")
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, ""))
}
