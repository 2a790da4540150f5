package forge

import (
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// snagwatch's part of a description runs from proposalsMarker to endMarker. Log and model text cannot hold either.
var proposalsMarker = lazy.MustCompile(`(?m)^<!-- snagwatch:proposals ([0-9a-f ]*) -->`)

const endMarker = "<!-- snagwatch:end -->"

// endings are how our part may end. The sentences end those that were written before there was an endMarker.
var endings = []string{
	endMarker,
	"This description is rewritten when the fixes change.",
	"The pull request stays open for the other commits on it.",
}

func listedProposals(body string) []string {
	if match := proposalsMarker.FindStringSubmatch(body); match != nil {
		return strings.Fields(match[1])
	}
	return nil
}

// maxDeclined is how many declined fixes a description remembers.
const maxDeclined = 50

// declinedMarker holds pairs of ids, FIX:FINDING. It is all that is left of a declined fix if the state folder is lost.
var declinedMarker = lazy.MustCompile(`(?m)^<!-- snagwatch:declined((?: [0-9a-f]{64}:[0-9a-f]{0,64})+) -->`)

// declinedLine returns the marker for the last of these fixes, or "" if there are none.
func declinedLine(fixes []proposal.Proposal) string {
	if len(fixes) == 0 {
		return ""
	}
	var pairs []string
	for _, fix := range fixes[max(len(fixes)-maxDeclined, 0):] {
		pairs = append(pairs, fix.ID+":"+fix.Finding)
	}
	return "<!-- snagwatch:declined " + strings.Join(pairs, " ") + " -->\n"
}

func listedDeclined(body string) (fixes []proposal.Proposal) {
	if match := declinedMarker.FindStringSubmatch(body); match != nil {
		for pair := range strings.FieldsSeq(match[1]) {
			id, finding, _ := strings.Cut(pair, ":")
			fixes = append(fixes, proposal.Proposal{ID: id, Finding: finding})
		}
	}
	return fixes
}

// withOurPart returns a description with our part written anew, in what room the rest leaves.
func withOurPart(body string, fixes, declined []proposal.Proposal) string {
	before, _, after := splitBody(body)
	hidden := declinedLine(declined)
	ours := pullBody(fixes, maxBody-len(before)-len(after)-len(hidden))
	return before + strings.TrimSuffix(ours, endMarker) + hidden + endMarker + after
}

// splitBody divides a description into our part and what people wrote around it. With no part of ours, the place for
// one is at the end. If the end of ours cannot be told, all after its first line counts as theirs.
func splitBody(body string) (before, ours, after string) {
	body = strings.TrimRight(strings.ReplaceAll(body, "\r\n", "\n"), "\n ")
	start := proposalsMarker.FindStringIndex(body)
	switch {
	case body == "":
		return "", "", ""
	case start == nil:
		return body + "\n\n", "", ""
	}
	end := start[1]
	for _, ending := range endings {
		if at := strings.LastIndex(body[end:], ending); at >= 0 {
			end += at + len(ending)
			break
		}
	}
	return body[:start[0]], body[start[0]:end], body[end:]
}

// cell matches the content of a table's cell.
const cell = `(?:[^|\\]|\\.)*`

// The lines of [row], [heading], [account] and [proof]. In prose, each character of markup follows a backslash.
var (
	// A row from the first release has no cell for how often the fault was seen.
	rowLine      = lazy.MustCompile("^\\| (" + cell + ") \\| (" + cell + ") \\| (?:" + cell + " \\| )?(Verified|\\*\\*UNVERIFIED\\*\\*) \\| (.+) \\| `([0-9a-f]{12})` \\|$")
	headingLine  = lazy.MustCompile("^### `([0-9a-f]{12})`")
	findingLine  = lazy.MustCompile("^\\*\\*Finding\\*\\* `[^`]*`: (.*)$")
	changedLine  = lazy.MustCompile(`^- \*\*Changed test:\*\* (.*)$`)
	whyLine      = lazy.MustCompile(`^\*\*Why\*\*, in the (?:model|author)'s words: (.*)$`)
	proofLine    = lazy.MustCompile(`^\*\*Proof:(?:\*\* verified| UNVERIFIED\*\*)(?: \(sandbox: (.*?)\))?\.(?: (.*))?$`)
	stepLine     = lazy.MustCompile(`^- (Passed:|\*\*Failed:\*\*) (.*)$`)
	unblamedLine = lazy.MustCompile(`^- (Already failing|Flaky), and not counted against the fix: (.*)$`)
	hashLine     = lazy.MustCompile("^Hash `[0-9a-f]{64}`(?:, proposed on `([0-9a-f]+)`)?(?:, written by (.*))?\\.$")
	escaped      = lazy.MustCompile(`\\(.)`)
)

// Described returns what a pull request's description says of the fixes that it lists, by id: the texts as they were
// shown, the proof and the approver. It holds neither a finding's id nor a change. A fix with no approver is left out.
func (c *Client) Described(pull PullRequest) map[string]proposal.Proposal {
	_, ours, _ := splitBody(pull.Body)
	reader := descriptionReader{redactor: c.redactor, fixes: map[string]*proposal.Proposal{}}
	for line := range strings.SplitSeq(ours, "\n") {
		reader.read(line)
	}
	described := map[string]proposal.Proposal{}
	for _, id := range pull.Proposals {
		if fix := reader.fixes[short(id)]; fix != nil {
			fix.ID = id
			described[id] = *fix
		}
	}
	return described
}

type descriptionReader struct {
	redactor *redact.Redactor
	// fixes is by short id. current is the one whose section is being read, or nil.
	fixes   map[string]*proposal.Proposal
	current *proposal.Proposal
	// fence is that of the code block that is being read, or empty, and code holds its lines so far.
	fence string
	code  []string
}

func (r *descriptionReader) read(line string) {
	switch fence, opens := strings.CutSuffix(line, "text"); {
	case r.fence != "" && line != r.fence:
		r.code = append(r.code, line)
	case r.fence != "":
		if r.current != nil {
			r.current.Evidence = r.redactor.Text(strings.Join(r.code, "\n"))
		}
		r.fence, r.code = "", nil
	case opens && strings.HasPrefix(fence, "```"):
		r.fence = fence
	default:
		r.readProse(line)
	}
}

func (r *descriptionReader) readProse(line string) {
	if m := rowLine.FindStringSubmatch(line); m != nil {
		r.fixes[m[5]] = &proposal.Proposal{
			Title: r.text(m[1]), Fault: r.text(m[2]), Approver: r.text(m[4]), Proof: report.Proof{Verified: m[3] == "Verified"},
		}
	}
	if m := headingLine.FindStringSubmatch(line); m != nil {
		r.current = r.fixes[m[1]]
	}
	fix := r.current
	if fix == nil {
		return
	}
	if m := findingLine.FindStringSubmatch(line); m != nil {
		fix.Fault = r.text(m[1])
	}
	if m := changedLine.FindStringSubmatch(line); m != nil {
		fix.Proof.ChangedAssertions = append(fix.Proof.ChangedAssertions, r.text(m[1]))
	}
	if m := whyLine.FindStringSubmatch(line); m != nil {
		fix.Why = r.text(m[1])
	}
	if m := proofLine.FindStringSubmatch(line); m != nil {
		fix.Proof.Sandbox, fix.Proof.Problem = r.text(m[1]), r.text(m[2])
	}
	if m := stepLine.FindStringSubmatch(line); m != nil {
		fix.Proof.Steps = append(fix.Proof.Steps, report.Step{Name: r.text(m[2]), Passed: m[1] == "Passed:"})
	}
	if m := unblamedLine.FindStringSubmatch(line); m != nil {
		tests := &fix.Proof.AlreadyFailing
		if m[1] == "Flaky" {
			tests = &fix.Proof.Flaky
		}
		for name := range strings.SplitSeq(m[2], ", ") {
			*tests = append(*tests, r.text(name))
		}
	}
	if m := hashLine.FindStringSubmatch(line); m != nil {
		fix.Base, fix.Model = m[1], r.text(m[2])
	}
}

// text undoes the escapes of [prose]. The spaces of [Inert] stay.
func (r *descriptionReader) text(shown string) redact.Text {
	return r.redactor.Text(escaped.ReplaceAllString(shown, "$1"))
}
