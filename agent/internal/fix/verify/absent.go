package verify

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxNamed is how many submodules, and how many patterns of LFS files, are named.
const maxNamed = 3

// Absent is what of a repository is not among a commit's files. A submodule is left out unless set-up can fetch it, and an
// LFS file is its pointer.
type Absent struct {
	// Submodules holds their paths, and LFS the patterns that have filter=lfs.
	Submodules, LFS []string
}

var lfsRule = lazy.MustCompile(`(?m)^[ \t]*([^#\s]\S*)[ \t](?:.*[ \t])?filter=lfs\b`)

// AbsentFrom reads a commit's .gitmodules and each of its .gitattributes.
func AbsentFrom(files fs.FS) (absent Absent, err error) {
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || name != ".gitmodules" && entry.Name() != ".gitattributes" {
			return err
		}
		text, err := fs.ReadFile(files, name)
		if name == ".gitmodules" {
			absent.Submodules = submodulesIn(files, text)
			return err
		}
		for _, rule := range lfsRule.FindAllStringSubmatch(string(text), -1) {
			absent.LFS = append(absent.LFS, path.Join(path.Dir(name), rule[1]))
		}
		return err
	})
	return absent, err
}

// submodulesIn passes over an entry whose folder has since become an ordinary one.
func submodulesIn(files fs.FS, gitmodules []byte) (paths []string) {
	settings := gitconfig.New()
	_ = gitconfig.NewDecoder(bytes.NewReader(gitmodules)).Decode(settings) // what was read before a bad line still holds
	for _, module := range settings.Section("submodule").Subsections {
		folder := path.Clean(module.Option("path"))
		if _, err := fs.Stat(files, folder); err != nil {
			paths = append(paths, folder)
		}
	}
	return paths
}

// String names what is absent, as in "the submodule lib/a and the LFS files *.bin". It is empty if nothing is.
func (a Absent) String() string {
	var parts []string
	switch len(a.Submodules) {
	case 0:
	case 1:
		parts = append(parts, "the submodule "+a.Submodules[0])
	default:
		parts = append(parts, "the submodules "+someOf(a.Submodules))
	}
	if len(a.LFS) > 0 {
		parts = append(parts, "the LFS files "+someOf(a.LFS))
	}
	return strings.Join(parts, " and ")
}

func someOf(names []string) string {
	if len(names) > maxNamed {
		names = append(names[:maxNamed:maxNamed], "others")
	}
	return strings.Join(names, ", ")
}

var outputWord = lazy.MustCompile(`[\w.-]+`)

// explains reports whether a failure's output names a submodule or an LFS file, or quotes a pointer.
func (a Absent) explains(output string) bool {
	if len(a.LFS) > 0 && strings.Contains(output, "git-lfs") {
		return true
	}
	return slices.ContainsFunc(outputWord.FindAllString(output, -1), func(word string) bool {
		isFile := func(pattern string) bool {
			matches, _ := path.Match(path.Base(pattern), word)
			return matches && strings.Trim(path.Base(pattern), "*") != ""
		}
		isModule := func(folder string) bool {
			parts := strings.Split(word, ".") // as in an import
			return word == path.Base(folder) || slices.Contains(parts, path.Base(folder))
		}
		return slices.ContainsFunc(a.LFS, isFile) || slices.ContainsFunc(a.Submodules, isModule)
	})
}

// sandboxWithout words a sandbox's name with what it lacks.
func (v *Verifier) sandboxWithout(name redact.Text, absent Absent) redact.Text {
	if absent.String() == "" {
		return name
	}
	return redact.Sprintf("%s, without %s", name, v.redactor.Text(absent.String()))
}

// noteAbsent says in a proof what the sandbox lacked, and marks it incomplete if that is why it failed. The step's own
// output may name only a folder above a submodule, so it also counts if no test of the base passed.
func (v *Verifier) noteAbsent(proof *report.Proof, baseline report.Baseline, absent Absent) {
	proof.Sandbox = v.sandboxWithout(proof.Sandbox, absent)
	if proof.Verified || absent.String() == "" {
		return
	}
	proof.Problem = redact.Sprintf("%s; the sandbox lacks %s", proof.Problem, v.redactor.Text(absent.String()))
	proof.Incomplete = baseline.Passed == 0 && len(baseline.Proof.AlreadyFailing) > 0 ||
		slices.ContainsFunc(proof.Steps, func(s report.Step) bool { return !s.Passed && absent.explains(s.Output.String()) })
}
