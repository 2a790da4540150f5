package checkpoint

import (
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	maxCommits, commitBytes    = 8, 120
	maxPullRequests, linkBytes = 3, 200
)

var (
	gitCommit = lazy.MustCompile(`(?:^|[;&\n]\s*)git (?:-[cC] \S+ )*commit\b[^;&|\n]*`)
	// scratchRepository finds an experiment, whose commits are not the project's.
	scratchRepository = lazy.MustCompile(`\bmktemp\b|(?s:\bcd /tmp\b.*\bgit init\b)`)
	committed         = lazy.MustCompile(`(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.+)$`)
	message           = lazy.MustCompile(`(?s)commit\b.*? -[a-z]*m\s*["'](?:\$\(cat <<\S+\s+)?([^\n"]+)`)

	// pullRequestCommand and pullRequestTool open a pull request or work on their own, where others only look at one.
	pullRequestCommand = lazy.MustCompile(commandStart + `(?:(?:gh|glab|tea) (?:pr|mr|pulls) (?:create|new|edit|update)|gt submit|hub pull-request)\b`)
	pullRequestTool    = lazy.MustCompile(`create_(?:pull|merge)_request$`)
	pullRequestLink    = lazy.MustCompile(`https?://[\w.:/-]+/(?:pulls?|merge_requests)/\d+`)
)

// commit is one that the session made. Its hash is empty if git did not print it.
type commit struct {
	hash    string
	subject redact.Text
	at      time.Time
}

// commit believes git's own lines, or else a command that succeeded quietly. It reports whether there was a commit.
func (d *deeds) commit(command string, step *session.Step) bool {
	if !strings.Contains(command, "commit") || scratchRepository.MatchString(command) {
		return false
	}
	call := gitCommit.FindString(unquoted(command))
	if call == "" {
		return false
	}
	var made []commit
	for _, m := range committed.FindAllStringSubmatch(d.read(step.Text), maxCommits) {
		made = append(made, commit{m[1], d.line(m[2], commitBytes), step.Time})
	}
	if m := message.FindStringSubmatch(d.read(command)); made == nil && m != nil && step.Outcome == transcript.Succeeded {
		made = []commit{{"", d.line(strings.TrimSuffix(m[1], "'"), commitBytes), step.Time}}
	}
	if last := len(d.commits.entries) - 1; made != nil && last >= 0 && strings.Contains(call, "--amend") && !d.commits.entries[last].at.After(step.Time) {
		d.commits.entries = d.commits.entries[:last]
	}
	for _, c := range made {
		// A commit that is made again, after a reset or a hook, keeps its subject.
		d.commits.remove(func(other commit) bool { return other.subject == c.subject })
		d.commits.push(c, maxCommits+1)
	}
	// Sub-agents are read after the session, so the order of arrival is not that of time.
	slices.SortStableFunc(d.commits.entries, func(a, b commit) int { return a.at.Compare(b.at) })
	return made != nil
}

// pullRequest takes in the result of a call that opened one. A failure that names one says that it is open already.
func (d *deeds) pullRequest(step *session.Step) {
	if link := pullRequestLink.FindString(d.read(step.Text)); link != "" {
		item := redact.Sprintf("Pull request: %s", d.span(link, linkBytes))
		d.pullRequests.remove(func(earlier redact.Text) bool { return earlier == item })
		d.pullRequests.push(item, maxPullRequests)
	}
}

// published lists the commits and the pull requests.
func (d *deeds) published() Section {
	var commits []redact.Text
	for _, c := range d.commits.entries {
		if c.hash == "" {
			commits = append(commits, redact.Sprintf("Commit: %s", c.subject))
		} else {
			commits = append(commits, redact.Sprintf("Commit %s: %s", d.span(c.hash, commitBytes), c.subject))
		}
	}
	section := newest(commits, maxCommits)
	section.join(Section{Items: d.pullRequests.entries, LeftOut: d.commits.dropped + d.pullRequests.dropped})
	return section
}
