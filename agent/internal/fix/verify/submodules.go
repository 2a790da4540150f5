package verify

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// superproject is a commit's files that can tell where their submodules stand.
type superproject interface {
	// Origin is the URL against which a submodule's relative one is read. It holds no credentials.
	Origin() string
	// SubmoduleAt returns the commit of the submodule in a folder, or "" if there is none.
	SubmoduleAt(folder string) string
}

// fetchSubmodule has git check one submodule out, through a repository in /tmp that knows only of that one. Its arguments
// are the origin, the commit and the folder. An SSH address is tried over HTTPS, since the sandbox has no keys.
const fetchSubmodule = `export GIT_TERMINAL_PROMPT=0 GIT_ALLOW_PROTOCOL=http:https GIT_LITERAL_PATHSPECS=1
git config --global safe.directory '*' || exit
for host in $(printf '%s\n' "$1" | cat - .gitmodules | sed -n 's,.*git@\([A-Za-z0-9.-]*\)[:/].*,\1,p'); do
	git config --global --add "url.https://$host/.insteadOf" "git@$host:"
	git config --global --add "url.https://$host/.insteadOf" "ssh://git@$host/"
done
git init -q --separate-git-dir /tmp/git . &&
	git config remote.origin.url "$1" &&
	git update-index --add --cacheinfo 160000 "$2" "$3" &&
	git submodule --quiet update --init --checkout --recursive --depth 1 -- "$3"
status=$?
rm -f .git
[ $status = 0 ] || { rm -rf "./$3"; exit $status; }
find "./$3" -name .git -type f -delete`

// fetchSubmodules adds each submodule that can be had with no credentials, and records a step for each. Many suites
// need none of them, so one that cannot be had is only noted as absent.
func (p *project) fetchSubmodules(ctx context.Context) error {
	base, ok := p.base.(superproject)
	if !ok {
		return nil
	}
	for _, folder := range submodulesIn(p.base, []byte(read(p.base, ".gitmodules"))) {
		commit := base.SubmoduleAt(folder)
		if commit == "" {
			continue
		}
		name := redact.Sprintf("the submodule %s", p.testName(folder))
		p.progress("fetching " + name.String())
		fetch, err := p.runOnline(ctx, []string{"sh", "-c", fetchSubmodule, "sh", base.Origin(), commit, folder})
		if err != nil {
			return err
		}
		step := report.Step{Name: redact.Sprintf("%s is fetched", name), Passed: fetch.succeeded()}
		addTime(&step, fetch.took)
		if !step.Passed {
			step.Output, p.unfetched = p.excerpt(fetch, string(fetch.Output)), true
		}
		p.known.Baseline.Proof.Steps = append(p.known.Baseline.Proof.Steps, step)
		if fetch.Exceeded != "" {
			if err := p.removeFromTree(".git", folder); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeFromTree clears away what a fetch that was stopped has left.
func (p *project) removeFromTree(names ...string) error {
	root, err := os.OpenRoot(p.kept("tree"))
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	return nil
}

// absent is what the prepared tree lacks of the repository.
func (p *project) absent() (Absent, error) {
	absent, err := AbsentFrom(p.base)
	absent.Submodules = slices.DeleteFunc(absent.Submodules, func(folder string) bool {
		_, err := fs.Lstat(os.DirFS(p.kept("tree")), folder)
		return err == nil
	})
	return absent, err
}
