// Package eval measures a model on built-in cases, through the pipeline that scan and fix propose use. The cases and
// their labels are model-written. Prompts may be tuned on the development half, and never on the held-out half.
package eval

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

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
)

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
}

type labels struct {
	Half string `toml:"half"`
	// Cause is a right answer.
	Cause string `toml:"cause"`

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
}

// Select returns the cases that a filter chooses, the quickest set first. Its error means that the filter is wrong.
func Select(filter Filter) ([]Case, error) {
	var chosen []Case
	for _, set := range []string{Incidents, Injections, Fixes} {
		files, _ := fs.Glob(archives, "cases/"+set+"/*.txtar") // only a malformed glob is an error
		for _, file := range files {
			c := mustLoad(set, file)
			named := len(filter.Names) == 0 || slices.Contains(filter.Names, c.Name)
			if named && (filter.Set == "" || filter.Set == set) && (filter.Half == "" || filter.Half == c.Half) {
				chosen = append(chosen, c)
			}
		}
	}
	for _, name := range filter.Names {
		if !slices.ContainsFunc(chosen, func(c Case) bool { return c.Name == name }) {
			return nil, fmt.Errorf("the chosen sets and halves have no case named %q", name)
		}
	}
	return chosen, nil
}

func mustLoad(set, file string) Case {
	data, err := archives.ReadFile(file)
	archive := txtar.Parse(data)
	c := Case{Set: set, Name: strings.TrimSuffix(path.Base(file), ".txtar"), files: archive.Files}
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(archive.Comment)).DisallowUnknownFields().Decode(&c.labels)
	}
	if err != nil {
		panic(fmt.Errorf("the built-in case %s: %w", file, err))
	}
	return c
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
