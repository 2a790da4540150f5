package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxFileBytes stops a log or a device that was named by mistake from being read whole.
const maxFileBytes = 1 << 20

// Load reads a config file and fills in the defaults. An empty path means [DefaultFile], which may be missing.
//
// It checks each value by itself. Call [Config.Validate] once flags have overridden fields.
func Load(path string, getenv func(string) string) (Config, error) {
	optional := path == ""
	if optional {
		path = DefaultFile(getenv)
	}
	text, err := readText(path)
	switch {
	case optional && (path == "" || errors.Is(err, fs.ErrNotExist)):
		return Default(), nil
	case errors.Is(err, fs.ErrNotExist):
		return Config{}, invalid("the config file %s does not exist; check the path, or write one there with `snagwatch init --config FILE`", path)
	case err != nil:
		return Config{}, invalid("read the config file: %w", err)
	}

	cfg, lines, mistakes := decode(text)
	if len(mistakes) == 0 {
		mistakes = append(cfg.resolve(filepath.Dir(path), Home(getenv)), cfg.mistakes()...)
	}
	if len(mistakes) > 0 {
		return Config{}, located(path, lines, mistakes)
	}
	return cfg, nil
}

// readText returns the file as UTF-8 with no byte order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxFileBytes {
		return nil, fmt.Errorf("%s is over 1 MiB, so it is no config; check the path", path)
	}
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(raw, 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked), raw)
	// Left alone, a lone CR would turn the whole file into its first comment.
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), err
}

// decode lays the text over the defaults, and returns the line of each key that it sets.
func decode(text []byte) (Config, map[string]int, []mistake) {
	lines, mistakes := checkKeys(text)
	cfg := Default()
	if len(mistakes) > 0 {
		return cfg, lines, mistakes
	}
	if err := toml.Unmarshal(text, &cfg); err != nil {
		return cfg, lines, []mistake{syntaxMistake(text, err)}
	}
	cfg.fillDefaults(func(key string) bool { return key != plainKey(key) && lines[key] == 0 }) // those of repeated tables
	return cfg, lines, nil
}

func syntaxMistake(text []byte, err error) mistake {
	m := mistake{problem: strings.TrimPrefix(err.Error(), "toml: ")}
	place, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return m
	}
	m.line, _ = place.Position()
	line := strings.Split(string(text), "\n")[m.line-1]
	_, value, assigns := strings.Cut(line, "=")
	switch {
	case strings.HasPrefix(line, "```"):
		m.problem = "this line is a Markdown code fence, not part of the config; remove it and the one that closes it"
	case strings.ContainsAny(line, "“”‘’"):
		m.problem += `; use straight quotes (")`
	case strings.ContainsAny(line, "\u00a0\u202f\u200b"):
		m.problem = "this line holds a non-breaking or invisible space, as text pasted from a web page can; type it again"
	case strings.Contains(line, `\`):
		m.problem += "; put a Windows path or a regular expression in 'single quotes'"
	case assigns && !strings.ContainsAny(value, `"'`):
		m.problem += `; text and durations go in "quotes", and true and false are lower case`
	}
	return m
}

// located joins mistakes into one error, each as FILE:LINE: what is wrong.
func located(path string, lines map[string]int, mistakes []mistake) error {
	for i, m := range mistakes {
		if m.line == 0 {
			table, _, _ := strings.Cut(m.key, ".") // a key that is missing has no line of its own
			mistakes[i].line = cmp.Or(lines[m.key], lines[table])
		}
	}
	slices.SortStableFunc(mistakes, func(a, b mistake) int { return a.line - b.line })
	errs := make([]error, len(mistakes))
	for i, m := range mistakes {
		errs[i] = fmt.Errorf("%s:%d: %w", path, max(m.line, 1), m)
	}
	return invalidError{errors.Join(errs...)}
}

// resolve makes the paths and globs independent of the working folder.
func (c *Config) resolve(configDir, home string) (mistakes []mistake) {
	if abs, err := filepath.Abs(configDir); err == nil {
		configDir = abs
	}
	resolve := func(key string, path *string, anywhere bool) {
		first, rest, _ := strings.Cut(filepath.ToSlash(*path), "/")
		switch {
		case strings.TrimSpace(*path) == "" || *path == "-":
			mistakes = append(mistakes, mistake{key: key, problem: fmt.Sprintf("%q is not a file, folder or glob; remove it", *path)})
		case first == "~" && home == "":
			mistakes = append(mistakes, mistake{key: key, problem: `"~" is unknown, as the environment names no home folder; write the path in full`})
		case first == "~":
			*path = filepath.Join(home, rest)
		case filepath.IsAbs(*path), anywhere && first == "**":
			*path = filepath.Clean(*path)
		case anywhere && first != "." && first != "..":
			*path = filepath.Join("**", *path)
		default:
			*path = filepath.Join(configDir, *path)
		}
	}
	eachKey(c, func(key string, tag reflect.StructTag, value reflect.Value) {
		if tag.Get("path") == "" || value.IsZero() {
			return
		}
		anywhere := tag.Get("path") == "anywhere"
		switch field := value.Addr().Interface().(type) {
		case *string:
			resolve(key, field, anywhere)
		case *[]string:
			for i := range *field {
				resolve(key, &(*field)[i], anywhere)
			}
		}
	})
	if c.Fix.On() && !remote.MatchString(c.Fix.Repository) {
		resolve("fix.repository", &c.Fix.Repository, false)
	}
	for i, r := range c.Repositories {
		if r.URL != "" && !remote.MatchString(r.URL) {
			resolve(entry("repository", i)+"url", &c.Repositories[i].URL, false)
		}
	}
	for i, command := range c.Commands {
		if len(command.Args) > 0 && programPath.MatchString(command.Args[0]) {
			resolve(entry("command", i)+"args", &command.Args[0], false)
		}
	}
	return mistakes
}

// programPath matches a program that is named by its path, and not a whole command line.
var programPath = lazy.MustCompile(`^[^ ]*[/\\]`)
