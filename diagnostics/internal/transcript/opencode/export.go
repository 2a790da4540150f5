package opencode

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func isExport(start jsonview.Value) bool {
	if first, rest, _ := strings.Cut(start.Raw(), "\n"); strings.TrimSpace(rest) != "" && jsonview.Valid(first) {
		return false
	}
	// The messages may lie beyond the start, after the diffs that info holds.
	return start.IsObject() && (strings.HasPrefix(start.Get("info.id").Str(), "ses_") ||
		start.Get("messages.0.info.role").Exists() && start.Get("messages.0.info.time.created").Exists())
}

func exportRecords(document jsonview.Value, yield func(record string, offset int)) {
	info := document.Get("info")
	yield(about{
		ID: info.Get("id").Str(), Parent: info.Get("parentID").Str(), Version: info.Get("version").Str(),
		Folder: transcript.First(info, "directory", "location.directory"), Title: info.Get("title").Str(), Created: info.Get("time.created").Int(),
	}.record(), info.Offset())

	line := timeline{yield: yield}
	document.Get("messages").ForEach(func(_ string, entry jsonview.Value) bool {
		if kind := entry.Get("type").Str(); kind != "" { // version 2
			created := entry.Get("time.created").Int()
			line.flushUntil(created)
			newTranslation(&pendingMessage{ID: entry.Get("id").Str()}, created, entry, &line).take(kind, entry.Get("content"))
			return true
		}
		info := entry.Get("info")
		m := newMessage(info.Get("id").Str(), info.Get("time.created").Int(), info)
		line.flushUntil(m.created)
		line.add(m.begin())
		entry.Get("parts").ForEach(func(_ string, data jsonview.Value) bool {
			steps, _ := m.part(data, 0, unseen)
			line.add(steps...)
			return true
		})
		line.add(m.end()...)
		return true
	})
	line.flush()
}
