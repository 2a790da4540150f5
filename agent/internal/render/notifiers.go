package render

import "github.com/snagwatch/snagwatch/agent/report"

// unsent names each notifier whose last try failed, or that has given something up.
func unsent(rep *report.Report) (notes []note) {
	for _, n := range rep.Notifications {
		if n.Error.IsZero() && n.Dropped == 0 {
			continue
		}
		var waiting, dropped string
		if n.Waiting > 0 {
			waiting = counted(n.Waiting, "item") + " kept for a retry."
		}
		if n.Dropped > 0 {
			dropped = counted(n.Dropped, "item") + " given up."
		}
		notes = append(notes, note{label: "NOT SENT", text: n.Name + ": " + joined(" ", sentence(flat(n.Error)), waiting, dropped)})
	}
	return notes
}
