package instruct

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// reads gives the files that each agent takes instructions from. The first that exists is one that it reads. If none
// does, the last is made: Claude Code reads AGENTS.md only while there is no CLAUDE.md, and older versions never do.
var reads = map[string][]string{
	"claude":   {"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "CLAUDE.md"},
	"codex":    {"AGENTS.override.md", "AGENTS.md"},
	"copilot":  {"AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md", "GEMINI.md", "AGENTS.md"},
	"gemini":   {"GEMINI.md"},
	"opencode": {"AGENTS.md", "CLAUDE.md", "AGENTS.md"},
}

// filesFor returns the files that the agents which met an obstacle read.
func filesFor(base fs.FS, lesson *finding.Lesson) (files []string) {
	for _, attempt := range lesson.Attempts {
		names := reads[attempt.Agent]
		if names == nil {
			continue
		}
		name := names[len(names)-1]
		if i := slices.IndexFunc(names, func(name string) bool { return exists(base, name) }); i >= 0 {
			name = source(base, names[i])
		}
		files = append(files, name)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// source returns the file of instructions that another links to or imports, or else that one itself.
func source(base fs.FS, name string) string {
	if target, err := fs.ReadLink(base, name); err == nil {
		return path.Join(path.Dir(name), target)
	}
	text, _ := change.Read(base, name)
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		target, imports := strings.CutPrefix(strings.TrimSpace(line), "@")
		target = path.Join(path.Dir(name), target)
		if _, err := change.Read(base, target); imports && err == nil && change.IsInstructions(target) && !strings.HasPrefix(name, "AGENTS") {
			return target
		}
	}
	return name
}

func exists(base fs.FS, name string) bool {
	_, err := fs.Lstat(base, name)
	return err == nil
}
