package agentcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

// program is how one agent is run.
type program struct {
	// folder, under the home folder, holds the user's settings and login, unless folderVariable names another.
	folder, folderVariable string
	// variables are inherited beside [commonVariables].
	variables []string
	// overhead is about how many tokens the program adds to a prompt.
	overhead int
	// prepare gives a run its files, arguments, variables and input.
	prepare func(*run) error
	// read takes one line of the program's output.
	read func(event gjson.Result, reply *Reply)
	// finish, if there is one, takes what the program left in its folder.
	finish func(*run, *Reply) error
}

// programs holds only those that real_test.go proves to have no tools.
var programs = map[config.Provider]program{
	config.ClaudeCLI: {
		folder: ".claude", folderVariable: "CLAUDE_CONFIG_DIR", overhead: 500,
		variables: claudeVariables, prepare: prepareClaude, read: readClaude,
	},
	config.CodexCLI: {
		folder: ".codex", folderVariable: "CODEX_HOME",
		variables: codexVariables, prepare: prepareCodex, read: readCodex, finish: keepCodexLogin,
	},
	config.CopilotCLI: {
		folder: ".copilot", folderVariable: "COPILOT_HOME", overhead: 3000,
		variables: copilotVariables, prepare: prepareCopilot, read: readCopilot, finish: countCopilotTokens,
	},
}

// Overhead returns about how many tokens a provider's program adds to each prompt. It is 0 for a server.
func Overhead(provider config.Provider) int { return programs[provider].overhead }

// commonVariables let any program start, find its keychain and reach its service. A final * matches any ending.
var commonVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "TMPDIR", "XDG_*", "DBUS_SESSION_BUS_ADDRESS", "DO_NOT_TRACK",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"VOLTA_HOME", "ASDF_*", "MISE_*",
	"SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "TEMP", "TMP",
}

// inherited returns the common variables of this process, and those that the patterns match.
func inherited(patterns []string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !passes(name, patterns)
	})
}

func passes(name string, patterns []string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(slices.Concat(commonVariables, patterns), func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

// settings is a program's config file.
type settings = map[string]any

// kept returns some keys of one of the user's files, which need not exist. A file that cannot be read is an error,
// since it may name the only server that is allowed to see the prompt.
func (r *run) kept(file string, decode func([]byte, any) error, keep func(key string) bool) (settings, error) {
	path := filepath.Join(r.theirs, file)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings{}, nil
	} else if err != nil {
		return nil, err
	}
	var all settings
	if err := decode(text, &all); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	kept := settings{}
	maps.Copy(kept, all)
	maps.DeleteFunc(kept, func(key string, _ any) bool { return !keep(key) })
	return kept, nil
}

func oneOf(keys ...string) func(string) bool {
	return func(key string) bool { return slices.Contains(keys, key) }
}

// decodeJSON takes an empty file, and lines that are comments, as the programs do.
func decodeJSON(text []byte, into any) error {
	var plain strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && !strings.HasPrefix(trimmed, "//") {
			plain.WriteString(line)
		}
	}
	if plain.Len() == 0 {
		return nil
	}
	return json.Unmarshal([]byte(plain.String()), into)
}

// path returns that of a file in the run's own folder.
func (r *run) path(file string) string { return filepath.Join(r.own, file) }

func (r *run) write(file string, encode func(any) ([]byte, error), value any) error {
	text, err := encode(value)
	if err != nil {
		return err
	}
	return os.WriteFile(r.path(file), text, 0o600)
}
