package change

// A line of agents' instructions is added or taken out by what it says, not by the text round it. So any of several
// proposals can be the first to make the section, and any can be withdrawn.

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	sectionStart = "<!-- snagwatch:begin -->\n## Mistakes that earlier sessions made\n\n"
	sectionEnd   = "<!-- snagwatch:end -->\n"
	// maxSectionLines bounds what every session has to read.
	maxSectionLines = 20
)

// instructionFiles are the only files whose section may be edited.
var instructionFiles = []string{
	"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md",
}

// IsInstructions reports whether coding agents take a project's instructions from this file.
func IsInstructions(name string) bool { return slices.Contains(instructionFiles, name) }

// editSection returns a file's text with the edit's Search out of the section and its Replace in it. A section with
// nothing left in it goes.
func editSection(text string, edit proposal.Edit) (string, error) {
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	begin, heading, _ := strings.Cut(sectionStart, "\n")
	end := strings.TrimSpace(sectionEnd)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += ending
	}
	before, rest, begun := strings.Cut(text, begin)
	inside, after, ended := strings.Cut(rest, end)
	if begun != ended || strings.Count(text, begin) > 1 || strings.Count(text, end) != strings.Count(text, begin) {
		return "", misfit(edit.Path, "the markers of snagwatch's section are not one pair; mend or remove them")
	}
	if begun && strings.Count("\n"+before, "\n```")%2 == 1 {
		return "", misfit(edit.Path, "the markers of snagwatch's section stand in a code block; move or remove them")
	}
	if !begun {
		inside, after = ending+strings.ReplaceAll(heading, "\n", ending), ending
		if before != "" {
			before += ending
		}
	}
	lines := slices.Collect(strings.Lines(inside))
	index := func(line string) int {
		return slices.IndexFunc(lines, func(has string) bool { return strings.TrimSpace(has) == "- "+line })
	}
	if edit.Search != "" {
		at := index(edit.Search)
		if at < 0 {
			return "", misfit(edit.Path, "the line is not in its section")
		}
		lines = slices.Delete(lines, at, at+1)
	}
	if edit.Replace != "" {
		if index(edit.Replace) >= 0 {
			return "", misfit(edit.Path, "it has that line already")
		}
		lines = append(lines, "- "+edit.Replace+ending)
	}
	inside = strings.Join(lines, "")
	switch {
	case edit.Replace != "" && strings.Count(inside, "\n- ") > maxSectionLines:
		return "", refuse(edit.Path, fmt.Sprintf("its section may have %d lines; take one out first", maxSectionLines))
	case strings.TrimSpace(inside) != strings.TrimSpace(heading):
		return before + begin + inside + end + after, nil
	case strings.HasSuffix(before, ending+ending):
		before = strings.TrimSuffix(before, ending)
	}
	return before + strings.TrimPrefix(after, ending), nil
}

// UndoInstruction returns a file's text without what an instruction's edit did.
func UndoInstruction(text string, edit proposal.Edit) (string, error) {
	edit.Search, edit.Replace = edit.Replace, edit.Search
	return editSection(text, edit)
}

// checkInstruction is the policy for a change that edits instructions.
func checkInstruction(base fs.FS, c proposal.Change, policy config.Policy, r *redact.Redactor) error {
	if len(c.Test) > 0 || c.TestName != "" || len(c.Fix) > len(instructionFiles) {
		return refuse("", "a change to agents' instructions may hold nothing else")
	}
	policy.Allow = instructionFiles
	for _, edit := range c.Fix {
		if !edit.Instruction || !IsInstructions(edit.Path) {
			return refuse(edit.Path, "a change to agents' instructions may hold nothing else")
		}
		if err := CheckPath(edit.Path, policy); err != nil {
			return err
		}
		if edit.Replace == "" {
			continue
		}
		if err := finding.CheckAdvice(edit.Replace); err != nil {
			return refuse(edit.Path, err.Error())
		}
		if Masked(edit.Replace, r) {
			return refuse(edit.Path, alteredReason(edit.Replace, r))
		}
	}
	files, err := Apply(base, c.Fix)
	if err != nil {
		return err
	}
	for name := range files {
		if text, _, err := current(base, nil, name); err != nil || isBinary(text) {
			return errors.Join(err, refuse(name, "it is not UTF-8 text"))
		}
	}
	return checkShown(Diff(base, files), r)
}
