package instruct

import (
	"encoding/json"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// lockFiles tell which program runs the scripts of package.json, if it is not npm.
var lockFiles = [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}}

// recipeFiles name their commands at the start of a line.
var recipeFiles = [][2]string{{"Makefile", "make"}, {"makefile", "make"}, {"GNUmakefile", "make"}, {"justfile", "just"}, {"Justfile", "just"}}

var recipe = lazy.MustCompile(`(?m)^([A-Za-z][\w-]*) *:(?:[^=]|$)`)

// defined returns the commands that a repository's own scripts and targets give, as far as they may be advised.
func defined(base fs.FS) (commands []string) {
	var manifest struct{ Scripts map[string]json.RawMessage }
	text, _ := change.Read(base, "package.json")
	_ = json.Unmarshal([]byte(text), &manifest) // one that cannot be read defines nothing
	runner := "npm"
	if i := slices.IndexFunc(lockFiles, func(row [2]string) bool { return exists(base, row[0]) }); i >= 0 {
		runner = lockFiles[i][1]
	}
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		commands = append(commands, runner+" run "+name)
	}
	for _, row := range recipeFiles {
		text, _ := change.Read(base, row[0])
		for _, match := range recipe.FindAllStringSubmatch(text, -1) {
			commands = append(commands, row[1]+" "+match[1])
		}
	}
	return slices.DeleteFunc(commands, func(command string) bool { return !finding.Advisable(command) })
}

// defines reports whether the repository has a path, or a command, with or without the word "run".
func defines(base fs.FS, obstacle finding.Obstacle, text string) bool {
	if obstacle == finding.MissingFile {
		return exists(base, text)
	}
	return slices.ContainsFunc(defined(base), func(command string) bool {
		return text == command || text == strings.Replace(command, " run ", " ", 1)
	})
}

// hasSubject reports whether the repository has the file, script or target that sessions found missing.
func hasSubject(base fs.FS, obstacle finding.Obstacle, subject string) bool {
	named := func(command string) bool {
		return strings.HasSuffix(command, " "+subject) && strings.Contains(command, " run ") == (obstacle == finding.MissingScript)
	}
	switch obstacle {
	case finding.MissingFile:
		return exists(base, subject)
	case finding.MissingScript, finding.MissingTarget:
		return slices.ContainsFunc(defined(base), named)
	}
	return false
}

// isIgnored reports whether the .gitignore at the repository's root covers a path.
func isIgnored(base fs.FS, name string) bool {
	text, _ := change.Read(base, ".gitignore")
	var patterns []gitignore.Pattern
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, nil))
		}
	}
	return gitignore.NewMatcher(patterns).Match(strings.Split(name, "/"), false)
}
