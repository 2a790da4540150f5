package plain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/snagwatch/snagwatch/diagnostics"
)

// WritePatterns writes each line's template id if those were asked for, and else a table of the templates.
func WritePatterns(w io.Writer, found *diagnostics.Patterns) error {
	out := bufio.NewWriter(w)
	switch {
	case found.LineIDs != nil:
		for id := range found.LineIDs {
			fmt.Fprintln(out, id)
		}
	case len(found.Templates) == 0:
		fmt.Fprintln(out, "No messages.")
	default:
		writePatternTable(out, found.Templates)
	}
	return out.Flush()
}

func writePatternTable(out io.Writer, templates []diagnostics.Pattern) {
	width := max(len("COUNT"), len(strconv.FormatInt(templates[0].Count, 10)))
	fmt.Fprintf(out, "%4s  %*s  %6s  %-7s  %s\n", "ID", width, "COUNT", "SHARE", "LEVEL", "TEMPLATE")
	for _, t := range templates {
		fmt.Fprintf(out, "%4d  %*d  %5.1f%%  %-7s  %s\n", t.ID, width, t.Count, 100*t.Share, cmp.Or(t.Level, "-"), t.Text)
	}
}
