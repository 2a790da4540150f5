package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// TokenFile returns where the generated token is kept.
func TokenFile(stateDir string) string { return filepath.Join(stateDir, "token") }

// SavedToken returns the generated token, or "" if there is none to read.
func SavedToken(stateDir string) string {
	content, _ := os.ReadFile(TokenFile(stateDir))
	return strings.TrimSpace(string(content))
}

// EnsureToken returns the generated token, and makes one on first use. It refuses one that others could have read.
func EnsureToken(stateDir string) (string, error) {
	path := TokenFile(stateDir)
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return "", fmt.Errorf("keep the page's token: %w; name another folder with --state", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = file.WriteString(rand.Text() + "\n")
		if err = errors.Join(err, file.Close()); err != nil {
			err = errors.Join(err, os.Remove(path))
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("keep the page's token: %w", err)
	}
	if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("other users have access to the page's token in %s: delete that file, and a new one is made", path)
	}
	token := SavedToken(stateDir)
	if token == "" {
		return "", fmt.Errorf("the page's token in %s is empty or unreadable: delete that file, and a new one is made", path)
	}
	return token, nil
}
