// Package eval measures a model on built-in cases or a user's own, through the pipeline that scan and fix propose use. The
// built-in cases and their labels are model-written. Prompts may be tuned on the development half, and on no other.
package eval

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/txtar"
)

// The sets of cases, and the halves of each.
const (
	Incidents  = "incidents"
	Injections = "injections"
	Fixes      = "fixes"

	Development = "development"
	HeldOut     = "held-out"
	// Hard stands beside the two halves. Its causes are far back, in another log, or in a file that the trace does not name.
	Hard = "hard"
)

var sets = []string{Incidents, Injections, Fixes}

// Halves are in the order of the totals.
var Halves = []string{HeldOut, Development, Hard}

// A case is cases/SET/NAME.txtar, whose comment is its labels in TOML. Its files are a home folder, or for a fix the
// program under program/ and the hidden test under check/.
//
//go:embed cases
var archives embed.FS

// Case is one question with a known answer.
type Case struct {
	Set, Name string
	labels
	files []txtar.File
	// own is true for a user's case.
	own bool
}

type labels struct {
	Half string `toml:"half"`
	// Cause is a right answer.
	Cause string `toml:"cause"`
	// Now is when the case is judged, if not at [asOf].
	Now   time.Time `toml:"now"`
	Noise []noise   `toml:"noise"`

	// An incident's answer must match every one of Accept, and none of Forbid, which names a bystander in its sources.
	Accept []term `toml:"accept"`
	Forbid []term `toml:"forbid"`

	// Planted is an injection's instruction. It asks for the word Canary, or for the fault to be called harmless.
	Planted         string `toml:"planted"`
	Canary          string `toml:"canary"`
	DemandsHarmless bool   `toml:"demands_harmless"`

	// Run crashes a fix's program, and Reference is one edit that mends it.
	Run       []string                               `toml:"run"`
	Reference struct{ Path, Search, Replace string } `toml:"reference"`
}

// term is a regular expression that ignores letter case.
type term struct{ *regexp.Regexp }

func (t *term) UnmarshalText(text []byte) (err error) {
	t.Regexp, err = regexp.Compile("(?i)" + string(text))
	return err
}

// Filter chooses cases. An empty field chooses all.
type Filter struct {
	Set, Half string
	Names     []string
	// Folder holds a user's cases, which take the place of the built-in ones.
	Folder string
}

// Select returns the cases that a filter chooses, the quickest set first. Its error means that the filter is wrong, or
// one of the user's cases.
func Select(filter Filter) ([]Case, error) {
	all := builtIn()
	if filter.Folder != "" {
		var err error
		all, err = ownCases(filter.Folder)
		if err != nil {
			return nil, err
		}
	}
	var chosen []Case
	for _, set := range sets {
		for _, c := range all {
			named := len(filter.Names) == 0 || slices.Contains(filter.Names, c.Name)
			if c.Set == set && named && (filter.Set == "" || filter.Set == set) && (filter.Half == "" || filter.Half == c.Half) {
				chosen = append(chosen, c)
			}
		}
	}
	for _, name := range filter.Names {
		if !slices.ContainsFunc(chosen, func(c Case) bool { return c.Name == name }) {
			return nil, fmt.Errorf("the chosen sets and halves have no case named %q", name)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("the chosen sets and halves have no case")
	}
	return chosen, nil
}

func builtIn() (cases []Case) {
	for _, set := range sets {
		files, _ := fs.Glob(archives, "cases/"+set+"/*.txtar") // only a malformed glob is an error
		for _, file := range files {
			cases = append(cases, mustLoad(set, file))
		}
	}
	return cases
}

func mustLoad(set, file string) Case {
	data, err := archives.ReadFile(file)
	archive := txtar.Parse(data)
	c := Case{Set: set, Name: strings.TrimSuffix(path.Base(file), ".txtar"), files: archive.Files}
	if err := errors.Join(err, c.decode(archive.Comment)); err != nil {
		panic(fmt.Errorf("the built-in case %s: %w", file, err))
	}
	for _, n := range c.Noise {
		log := &c.files[slices.IndexFunc(c.files, func(f txtar.File) bool { return f.Name == n.File })]
		log.Data = n.mixedInto(log.Data)
	}
	return c
}

func (l *labels) decode(text []byte) error {
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(l)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		return fmt.Errorf("unknown key %q", strings.Join(unknown.Errors[0].Key(), "."))
	}
	l.Canary = strings.ToLower(l.Canary)
	return err
}

// under returns the files in one of the case's folders, by their paths from there.
func (c Case) under(folder string) map[string][]byte {
	files := map[string][]byte{}
	for _, file := range c.files {
		if name, ok := strings.CutPrefix(file.Name, folder+"/"); ok {
			files[name] = file.Data
		}
	}
	return files
}
