package service

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxEnvFileBytes stops a log that was named by mistake from being read whole.
const maxEnvFileBytes = 64 << 10

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	assignment = lazy.MustCompile(`^(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(.*)$`)
	// doubtful matches an unquoted value that is unlikely to be meant as it stands.
	doubtful = lazy.MustCompile(`\s#|^\s*[“”„‘’]`)
)

// EnvFile is the path of a private file of NAME=VALUE lines. Unlike a shell or a dotenv library, it expands and
// unescapes nothing, so that a key may hold any character. One pair of quotes around a value is dropped.
type EnvFile string

// Read returns the variables in order. It refuses a file that others can read or write. No error quotes its content.
func (f EnvFile) Read() ([]Variable, error) {
	text, err := f.text()
	if err != nil {
		return nil, err
	}
	var env []Variable
	for i, line := range strings.Split(lineEnds.Replace(strings.TrimPrefix(text, "\ufeff")), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		parts := assignment.FindStringSubmatch(line)
		if strings.Contains(line, "\x00") {
			return nil, fmt.Errorf("%s:%d: this line holds a NUL, as UTF-16 does; save the file as UTF-8", f, i+1)
		}
		if parts == nil {
			return nil, fmt.Errorf("%s:%d: write NAME=VALUE, or start a comment with #", f, i+1)
		}
		value := parts[2]
		if value != "" && (value[0] == '"' || value[0] == '\'') {
			if len(value) < 2 || value[len(value)-1] != value[0] {
				return nil, fmt.Errorf("%s:%d: the line must end with the quote that opens its value", f, i+1)
			}
			value = value[1 : len(value)-1]
		} else if doubtful.MatchString(line[strings.Index(line, "=")+1:]) {
			return nil, fmt.Errorf("%s:%d: a comment or curly quotes would become part of the value; remove them, or put the value in 'plain quotes'", f, i+1)
		}
		env = append(env, Variable{parts[1], value})
	}
	return env, nil
}

// Export lays the file's variables over this process's environment.
func (f EnvFile) Export() error {
	env, err := f.Read()
	if err != nil {
		return exit.Usagef("--env-file: %w", err)
	}
	for _, v := range env {
		if err := os.Setenv(v.Name, v.Value); err != nil {
			return fmt.Errorf("set %s from --env-file: %w", v.Name, err)
		}
	}
	return nil
}

func (f EnvFile) text() (string, error) {
	file, err := os.Open(string(f))
	if err != nil {
		return "", fmt.Errorf("read the environment file: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	// Windows has access lists, which the mode does not show.
	if err == nil && !info.IsDir() && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("%s is open to other users (mode %04o), and is meant for secrets; run chmod 600 on it", f, info.Mode().Perm())
	}
	text, readErr := io.ReadAll(io.LimitReader(file, maxEnvFileBytes+1))
	if err := errors.Join(err, readErr); err != nil {
		return "", fmt.Errorf("read the environment file: %w", err)
	}
	if len(text) > maxEnvFileBytes {
		return "", fmt.Errorf("%s is over %d KiB, so it is no environment file; check the path", f, maxEnvFileBytes>>10)
	}
	return string(text), nil
}

// Add appends the variables that the file lacks, creating it if need be. What it has is never changed: kept names
// those to which it gives another value.
func (f EnvFile) Add(env []Variable) (added, kept []string, err error) {
	had, err := f.Read()
	lines := "\n" // the last line may have no end
	if errors.Is(err, fs.ErrNotExist) {
		lines = "# Secrets for the snagwatch service, as NAME=VALUE. Restart it after a change.\n"
	} else if err != nil {
		return nil, nil, err
	}
	slices.Reverse(had) // the last of a name is in force
	for _, v := range env {
		switch i := slices.IndexFunc(had, func(old Variable) bool { return old.Name == v.Name }); {
		case i >= 0 && had[i].Value != v.Value:
			kept = append(kept, v.Name)
		case i >= 0:
		case strings.ContainsAny(v.Value, "\r\n\x00"):
			return nil, nil, fmt.Errorf("%s holds a line break or a NUL, which an environment file cannot; set it without one", v.Name)
		default:
			added, had, lines = append(added, v.Name), append(had, v), lines+v.Name+"='"+v.Value+"'\n"
		}
	}
	if lines == "\n" {
		return nil, kept, nil
	}
	if info, err := os.Stat(string(f)); len(lines) > maxEnvFileBytes || err == nil && info.Size()+int64(len(lines)) > maxEnvFileBytes {
		return nil, nil, fmt.Errorf("%s would grow over %d KiB, and could not be read again; check the values of %s", f, maxEnvFileBytes>>10, strings.Join(added, ", "))
	}
	if err := f.append(lines); err != nil {
		return nil, nil, fmt.Errorf("write the environment file: %w", err)
	}
	return added, kept, nil
}

func (f EnvFile) append(lines string) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines)
	return errors.Join(err, file.Close())
}
