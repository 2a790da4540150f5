package doctor

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	// liveFor is how lately a log must have changed to be worth watching. It is the age that a first scan reads.
	liveFor = 7 * 24 * time.Hour
	// maxLogPaths bounds the paths in a config that a person is to read.
	maxLogPaths = 50
)

// Why a log is left out.
const (
	denied    = "that this user may not read"
	stale     = "unchanged for 7 days"
	installer = "of an installer, or of snagwatch"
	unnamable = "with a name that a config cannot hold"
	overflow  = "beyond the first 50 paths"
)

var (
	// notServices are logs whose errors a person has already seen on a terminal, and our own.
	notServices = lazy.MustCompile(`^(dpkg|alternatives|bootstrap|fontconfig|apt|term|history|install|dnf.*|yum|hawkey|pacman|snagwatch)\.log$`)
	// globEscaper makes a name literal in a glob.
	globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")
)

// Survey says where to look for things to watch.
type Survey struct {
	// Home and Getenv are as in [diagnostics.Settings].
	Home   string
	Getenv func(string) string
	// LogFolders, and the folders right below them, are searched for *.log, syslog and messages. They need not exist.
	LogFolders []string
	// Programs says to look for coding agents on PATH. None is run.
	Programs bool
	Now      time.Time
}

// Found is what is there to watch. Its paths are not redacted.
type Found struct {
	Agents []diagnostics.Place
	// Logs are files and globs.
	Logs []string
	// LeftOut counts the other logs, and folders that cannot be listed, by reason.
	LeftOut map[string]int
	// Offers are the models that the coding agents on PATH could stand in for. Model is the one that a person chose, if any.
	Offers []config.Choice
	Model  config.Choice
}

// Find goes by names and stat alone. It opens no file.
func (s Survey) Find() Found {
	found, seen := Found{Agents: diagnostics.Places(s.Home, s.Getenv), LeftOut: map[string]int{}}, map[string]bool{}
	var search func(folder string, deeper bool)
	search = func(folder string, deeper bool) {
		entries, err := os.ReadDir(folder)
		if errors.Is(err, fs.ErrPermission) {
			found.LeftOut[denied]++
		}
		if !seen[folder] {
			seen[folder] = true
			s.takeLogs(&found, folder, entries)
		}
		for _, entry := range entries {
			if deeper && entry.IsDir() {
				search(filepath.Join(folder, entry.Name()), false)
			}
		}
	}
	for _, folder := range s.LogFolders {
		search(folder, true)
	}
	for _, choice := range config.Subscriptions() {
		if _, err := exec.LookPath(choice.Provider.Program()); err == nil && s.Programs {
			found.Offers = append(found.Offers, choice)
		}
	}
	return found
}

// takeLogs names a folder's logs by one glob, so that new ones are watched too, unless that would take in a wrong one.
func (s Survey) takeLogs(found *Found, folder string, entries []os.DirEntry) {
	var live, others []string
	whole, old := true, 0
	for _, entry := range entries {
		path, matched := filepath.Join(folder, entry.Name()), strings.HasSuffix(entry.Name(), ".log")
		if !matched && entry.Name() != "syslog" && entry.Name() != "messages" {
			continue
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		switch reason := unwanted(path); {
		case reason != "":
			found.LeftOut[reason]++
			whole = whole && !matched
		case s.Now.Sub(info.ModTime()) > liveFor:
			old++
		case matched:
			live = append(live, globEscaper.Replace(path))
		default:
			others = append(others, globEscaper.Replace(path))
		}
	}
	if whole && len(live) > 0 {
		live = []string{filepath.Join(globEscaper.Replace(folder), "*.log")}
	} else if old > 0 {
		found.LeftOut[stale] += old
	}
	for _, path := range append(live, others...) {
		if len(found.Logs) < maxLogPaths {
			found.Logs = append(found.Logs, path)
		} else {
			found.LeftOut[overflow]++
		}
	}
}

func unwanted(path string) (reason string) {
	switch {
	case !utf8.ValidString(path) || strings.ContainsFunc(path, func(r rune) bool { return !unicode.IsPrint(r) }):
		return unnamable
	case notServices.MatchString(filepath.Base(path)):
		return installer
	case !mayRead(path):
		return denied
	}
	return ""
}
