package diagnostics

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/cache"
	"github.com/snagwatch/snagwatch/diagnostics/internal/checkpoint"
	"github.com/snagwatch/snagwatch/diagnostics/internal/excerpt"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
)

// What a cycle is told.
type (
	// Settings say what one cycle looks at. Redactor and Now must be set.
	Settings = source.Settings
	// Log says how to read the logs that it matches.
	Log = source.Log
	// Rule makes a finding of the lines that it matches.
	Rule = source.Rule
	// LogPattern is a log format of the user's own. [CompileLogPattern] makes one.
	LogPattern = record.Pattern
	// Command is a program whose output is read as a log, such as journalctl.
	Command = source.Command
	// Probe names a process, a port or a URL that should be up.
	Probe = source.Probe
	// Span is a stretch of time.
	Span = fold.Span
)

// What the caller stores.
type (
	// Saved is what must be kept about one source from cycle to cycle.
	Saved = source.Saved
	// Batch is a source's new state and what was learned on the way to it. It must be stored whole or not at all.
	Batch = source.Batch
	// Archive is where batches and verdicts are stored. [Resume] reads from it only what it needs.
	Archive = cache.Archive
	// Dormant is the index of the sources that a cycle need not load. Store what its Encode returns, and keep the
	// sessions and conditions of each source for which it Stands.
	Dormant = cache.Index
)

// What a cycle returns.
type (
	// Reading says how the look at one source went.
	Reading = source.Reading
	// Skip counts content that was left out for one reason.
	Skip = source.Skip
	// Unread is content that the user asked for and that was not read.
	Unread = source.Unread
	// Verdict is what is true now: the sessions, the conditions, and which sources prove an absence.
	Verdict = scan.Verdict
	// Oddity is something that no rule calls a fault, but that a model may be asked to look at.
	Oddity = excerpt.Oddity
)

// What is read outside a cycle.
type (
	// Live reads and judges the sessions that change between cycles.
	Live = scan.Live
	// Checkpoint is a hand-over note, from which a fresh session can go on.
	Checkpoint = checkpoint.Checkpoint
	// CheckpointSection is what stands under one of its headings.
	CheckpointSection = checkpoint.Section
	// Context is what surrounds a finding in its sources.
	Context = excerpt.Context
	// ContextLine is a line of a log, or a step of a session.
	ContextLine = excerpt.ContextLine
	// Matches is what a search of the logs found.
	Matches = excerpt.Matches
	// Patterns is a log's message templates.
	Patterns = excerpt.Patterns
	// Pattern is one template.
	Pattern = excerpt.Pattern
	// Place is a folder, or a database, in which an agent keeps its data.
	Place = scan.Place
)
