package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"strings"
)

// Home returns the user's home folder, or "" if the environment names none.
func Home(getenv func(string) string) string { return platform{runtime.GOOS, getenv}.home() }

// DefaultFile returns where the config file is by convention, or "" if the environment names no folder for it.
func DefaultFile(getenv func(string) string) string {
	return platform{runtime.GOOS, getenv}.configFile()
}

// StateDir returns where the state folder is by convention.
func StateDir(getenv func(string) string) (string, error) {
	dir := platform{runtime.GOOS, getenv}.stateDir()
	if dir == "" {
		return "", invalid("no place for the state folder, as the environment names no home folder; pass --state DIR")
	}
	return dir, nil
}

// AbsPath makes a path that a person typed absolute. It expands "~", which shells leave alone in --state=~/x and in quotes.
func AbsPath(path string, getenv func(string) string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty; name one, or leave the flag out")
	}
	first, rest, _ := strings.Cut(filepath.ToSlash(path), "/")
	if first == "~" && Home(getenv) != "" {
		path = filepath.Join(Home(getenv), rest)
	}
	return filepath.Abs(path)
}

// platform knows one operating system's conventions. The XDG variables are obeyed on all of them.
type platform struct {
	goos   string
	getenv func(string) string
}

func (p platform) home() string {
	if p.goos == "windows" {
		return cmp.Or(p.getenv("USERPROFILE"), p.getenv("HOME"))
	}
	return p.getenv("HOME")
}

func (p platform) configFile() string {
	base := p.base("XDG_CONFIG_HOME", ".config", "APPDATA", "Roaming")
	return under(base, "snagwatch", "config.toml")
}

func (p platform) stateDir() string {
	base := p.base("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA", "Local")
	// On macOS both share one folder, so the state gets a folder of its own, which can be deleted whole.
	if p.goos == "darwin" && base != p.getenv("XDG_STATE_HOME") {
		return under(base, "snagwatch", "state")
	}
	return under(base, "snagwatch")
}

func (p platform) base(xdgVar, xdgDefault, windowsVar, windowsDefault string) string {
	switch dir := p.getenv(xdgVar); {
	case filepath.IsAbs(dir): // XDG says to ignore a relative one
		return dir
	case p.goos == "windows":
		return cmp.Or(p.getenv(windowsVar), under(p.home(), "AppData", windowsDefault))
	case p.goos == "darwin":
		return under(p.home(), "Library", "Application Support")
	}
	return under(p.home(), xdgDefault)
}

// under joins a path, unless its base is unknown.
func under(base string, names ...string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.Join(names...))
}
