package render

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
)

// HostsText writes a fleet's hosts, one a line.
func HostsText(w io.Writer, list *report.HostList, _ Options) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOST\tSTATE\tPRESENCE\tLAST REPORT\tVERSION")
	for _, h := range list.Hosts {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", h.Name, h.State, h.Presence, h.LastSeen.Format(time.RFC3339), h.Version.OneLine())
	}
	return table.Flush()
}
