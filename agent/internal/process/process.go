// Package process is about snagwatch's own process: its user, program, output files, signals and garbage collector.
package process

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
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
