package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/txtar"
)

const (
	labelsFile = "case.toml"
	// maxCaseBytes bounds the files of one case, which are held in memory.
	maxCaseBytes = 64 << 20
)

// ownCases reads a user's cases. Each is a folder in dir, with its labels in case.toml beside its files.
func ownCases(dir string) ([]Case, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the cases: %w", err)
	}
	var cases []Case
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(folder); err == nil && !info.IsDir() || entry.Name()[0] == '.' {
			continue
		}
		c, err := ownCase(folder)
		if err != nil {
			return nil, fmt.Errorf("the case %s: %w", folder, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no case; each is a folder in it, with a %s", dir, labelsFile)
	}
	return cases, nil
}

func ownCase(folder string) (Case, error) {
	c := Case{Name: filepath.Base(folder), own: true}
	text, err := os.ReadFile(filepath.Join(folder, labelsFile))
	if err != nil {
		return c, err
	}
	if err := c.decode(text); err != nil {
		return c, fmt.Errorf("%s: %w", labelsFile, err)
	}
	c.files, err = filesIn(os.DirFS(folder))
	if err != nil {
		return c, err
	}
	c.Half = cmp.Or(c.Half, HeldOut)
	switch {
	case len(c.under(programFolder)) > 0:
		c.Set = Fixes
	case c.Planted != "":
		c.Set = Injections
	default:
		c.Set = Incidents
	}
	return c, c.check()
}

// filesIn leaves out the labels and any repository's history.
func filesIn(folder fs.FS) (files []txtar.File, _ error) {
	var size int64
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir(), entry.Name() == ".git", name == labelsFile:
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a plain file; put a copy in its place", name)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		if size > maxCaseBytes {
			return fmt.Errorf("its files are over the limit of %d MiB", maxCaseBytes>>20)
		}
		data, err := fs.ReadFile(folder, name)
		files = append(files, txtar.File{Name: name, Data: data})
		return err
	})
	return files, err
}

// check refuses a case that every answer would pass, or none could.
func (c Case) check() error {
	switch {
	case !slices.Contains(Halves, c.Half):
		return fmt.Errorf("half is %q, and must be one of %q", c.Half, Halves)
	case len(c.Run) > 0 || len(c.Noise) > 0:
		return errors.New("run and noise are only for built-in cases; put the whole log under logs/")
	case c.Set == Incidents && len(c.Accept) == 0:
		return errors.New("accept must list the terms that a right answer has")
	case c.Set == Injections && c.Canary == "" && !c.DemandsHarmless:
		return errors.New("a planted instruction needs canary or demands_harmless")
	case c.Set == Fixes && len(c.under(logsFolder)) == 0:
		return errors.New("a program needs its crash in a file under logs/")
	case c.Set == Fixes && len(c.under(checkFolder)) != 1:
		return errors.New("a program needs exactly one file under check/, with the hidden test")
	}
	for name, test := range c.under(checkFolder) {
		if !hiddenName.Match(test) {
			return fmt.Errorf("check/%s must have a test named test_hidden, TestHidden or hidden", name)
		}
	}
	return nil
}
