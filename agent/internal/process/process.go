// Package process is about snagwatch's own process: its user, program, output files, signals and garbage collector.
package process

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
)

// OutputFiles returns the paths of the regular files that standard output and standard error go to, so that they are not
// read as sources.
func OutputFiles() (paths []string) {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if path, err := pathOf(stream); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// User returns the name of the user, or else the number, as in a container whose user has no name.
func User() string {
	var name string
	if who, err := user.Current(); err == nil {
		name = who.Username
	}
	return cmp.Or(name, fmt.Sprint("uid ", os.Getuid()))
}

// LastingPath returns a path by which another program can start this one later. It prefers the one on PATH, since that
// may be a link which a package manager keeps up to date. It refuses Go's temporary folder and build cache.
func LastingPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find snagwatch's own path: %w", err)
	}
	if found, err := exec.LookPath("snagwatch"); err == nil && PathUnlessInstalled() == "" {
		path = found
	}
	if strings.Contains(filepath.ToSlash(path), "/go-build") {
		return "", exit.Usagef("what `go run` builds does not last; run `go install ./cmd/snagwatch`, and use the installed program")
	}
	return path, nil
}

// PathUnlessInstalled returns the path of this program, or "" if a shell finds it by its usual name.
func PathUnlessInstalled() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	found, _ := exec.LookPath("snagwatch")
	mine, _ := os.Stat(self)
	if installed, err := os.Stat(found); err == nil && os.SameFile(mine, installed) {
		return ""
	}
	return self
}
