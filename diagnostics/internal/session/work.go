package session

import (
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	// maxLooks is how many reads and searches are remembered, to tell a repeat.
	maxLooks = 48
	// maxModified is how many files are remembered. One that has dropped out counts again if it is edited again.
	maxModified = 128
	// recentCalls is the window for failures, so that a bad start does not mark a session for good.
	recentCalls = 20
)

// Counts say what a session has done. They are a [finding.Work] that is stored without its zeros.
type Counts struct {
	Calls         int `json:"calls,omitempty"`
	Failures      int `json:"failures,omitempty"`
	Reads         int `json:"reads,omitempty"`
	RepeatedReads int `json:"repeated_reads,omitempty"`
	NameSearches  int `json:"name_searches,omitempty"`
	TextSearches  int `json:"text_searches,omitempty"`
	FilesModified int `json:"files_modified,omitempty"`
	Compactions   int `json:"compactions,omitempty"`
}

// Plus returns the sum of two counts.
func (c Counts) Plus(o Counts) Counts {
	return Counts{
		Calls: c.Calls + o.Calls, Failures: c.Failures + o.Failures, Reads: c.Reads + o.Reads,
		RepeatedReads: c.RepeatedReads + o.RepeatedReads, NameSearches: c.NameSearches + o.NameSearches,
		TextSearches: c.TextSearches + o.TextSearches, FilesModified: c.FilesModified + o.FilesModified,
		Compactions: c.Compactions + o.Compactions,
	}
}

// Work is what a session's health is judged from.
type Work struct {
	Counts
	RepeatedSearches int `json:"repeated_searches,omitempty"`
	// Inherited counts the calls in history that was copied from another session. They are in no other figure.
	Inherited int `json:"inherited,omitempty"`
	// Recent has a bit for each of the newest calls, set if it failed.
	Recent uint32 `json:"recent,omitempty"`
	// Context is the size of the last request, and Limit the most that the model takes.
	Context int64 `json:"context,omitempty"`
	Limit   int64 `json:"limit,omitempty"`
	// Looks holds, for each recent read, a hash of the file's name in the high half and of the call in the low half.
	// The high half of a search is 0.
	Looks    []uint64 `json:"looks,omitempty"`
	Modified []uint32 `json:"modified,omitempty"`
}

func (w *Work) started(tool transcript.Tool, copied bool) {
	if tool.Class == transcript.Bookkeeping {
		return
	}
	if copied {
		w.Inherited++
		return
	}
	w.Calls++
	switch tool.Class {
	case transcript.Read:
		w.Reads++
		w.RepeatedReads += w.look(nameHash(tool.Target), tool.Target, "\x00", tool.Range)
	case transcript.FindName:
		w.NameSearches++
		w.RepeatedSearches += w.look(0, tool.Target, tool.Arguments)
	case transcript.FindText:
		w.TextSearches++
		w.RepeatedSearches += w.look(0, tool.Target, tool.Arguments)
	case transcript.Edit:
		for _, file := range tool.Edited() {
			name := nameHash(file)
			w.Looks = slices.DeleteFunc(w.Looks, func(look uint64) bool { return look>>32 == name || look>>32 == 0 })
		}
	case transcript.Shell:
		if len(w.Looks) > 0 && tool.MayWrite() {
			w.Looks = nil
		}
	}
}

// look returns 1 for a repeat.
func (w *Work) look(name uint64, call ...string) int {
	look := name<<32 | uint64(uint32(transcript.Hash(call...)))
	if slices.Contains(w.Looks, look) {
		return 1
	}
	w.Looks = bounded.Append(w.Looks, look, maxLooks)
	return 0
}

func (w *Work) finished(call *Call, outcome transcript.Outcome) {
	if call.Class == transcript.Bookkeeping {
		return
	}
	w.Recent = w.Recent << 1 & (1<<recentCalls - 1)
	switch searched := call.Class == transcript.FindName || call.Class == transcript.FindText; {
	case outcome == transcript.Failed && !searched: // grep exits with 1 when it finds nothing
		w.Failures, w.Recent = w.Failures+1, w.Recent|1
	case outcome == transcript.Succeeded:
		for _, file := range call.Files {
			if !slices.Contains(w.Modified, file) {
				w.FilesModified, w.Modified = w.FilesModified+1, bounded.Append(w.Modified, file, maxModified)
			}
		}
	}
}

// compacted also forgets the reads, since the model has to make them again.
func (w *Work) compacted(copied bool) {
	if w.Context, w.Looks = 0, nil; !copied {
		w.Compactions++
	}
}

// loaded keeps no earlier limit, which may have been another model's.
func (w *Work) loaded(load transcript.Load) {
	if load.Context > 0 {
		w.Context, w.Limit = load.Context, load.Limit
	}
}

// nameHash leaves out the folder, because one call may give a relative path and the next an absolute one.
func nameHash(file string) uint64 {
	return uint64(hash32(path.Base(strings.ReplaceAll(file, `\`, "/"))) | 1)
}

func hash32(s string) uint32 { return uint32(xxhash.Sum64String(s)) }
