package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// laneEffect is a pattern that a story's account matches when a key has this value, and not without the key. Both
// tellings have the setting `given`, if there is one.
type laneEffect struct{ value, story, pattern, given string }

func failingTest(script string) string {
	return `fix.sandbox.test = ["sh", "-c", '` + script + `; exit 1']`
}

var laneEffects = map[string]laneEffect{
	"fix.repository":      {`"elsewhere"`, "check", "elsewhere", ""},
	"fix.base":            {`"release"`, "check", "test_release", ""},
	"fix.branch":          {`"fix/mine"`, "push", `branches \[fix/mine main`, ""},
	"fix.projects":        {`["blog"]`, "lesson", `no\s+model\s+is\s+needed`, ""},
	"fix.daily_proposals": {`1`, "scan", "awaits your approval", ""},
	"fix.repairs":         {`0`, "dependency", "requests 1", ""},
	"fix.extra_files":     {`7`, "propose", "up to 7 of", ""},
	"fix.prompt_tokens":   {`50000`, "long", "line 120 of", "fix.prompt_tokens = 2000"},
	"fix.answer_tokens":   {`777`, "propose", `"max_tokens":777`, ""},
	"fix.timeout":         {`"1ns"`, "check", "raise fix.timeout", ""},
	"fix.deploy_grace":    {`"1ns"`, "push", "DEPLOYED", ""},

	"fix.policy.max_files": {`1`, "propose", `2\s+files`, ""},
	"fix.policy.max_lines": {`1`, "propose", `lines,\s+and\s+the\s+limit\s+is\s+1`, ""},
	"fix.policy.allow":     {`["requirements.txt"]`, "dependency", "1 fix proposed", ""},
	"fix.policy.deny":      {`["basket.sh"]`, "propose", "no fix was proposed", ""},

	"fix.sandbox.mechanism":    {`"docker"`, "docker", "mock engine", ""},
	"fix.sandbox.image":        {`"other-image"`, "docker", "other-image", `fix.sandbox.mechanism = "docker"`},
	"fix.sandbox.preset":       {`"node"`, "check", "node preset|Preset +node", ""},
	"fix.sandbox.setup":        {`["sh", "-c", "echo set-up ran; exit 1"]`, "check", "set-up ran", ""},
	"fix.sandbox.lint":         {`["sh", "-c", "echo lint ran; exit 1"]`, "check", "lint ran", ""},
	"fix.sandbox.test":         {`["sh", "-c", "echo suite ran; exit 1"]`, "check", "suite ran", ""},
	"fix.sandbox.test_one":     {`["false"]`, "propose", "UNVERIFIED", ""},
	"fix.sandbox.test_wrapper": {`["sh", "-c", "echo wrapped $0; exit 1"]`, "check", "wrapped sh", ""},
	"fix.sandbox.env":          {`["MARK=given"]`, "check", "saw given", failingTest("echo saw $MARK")},
	"fix.sandbox.setup_env":    {`["MARK"]`, "check", "saw inherited", `fix.sandbox.setup = ["sh", "-c", "echo saw $MARK; exit 1"]`},
	"fix.sandbox.read_only":    {`["shop"]`, "check", "print_basket 250", failingTest("cat HOME/shop/main.sh")},
	"fix.sandbox.timeout":      {`"50ms"`, "check", `time\s+limit`, failingTest("sleep 0.2")},
	"fix.sandbox.memory_mib":   {`16`, "check", `memory\s+limit`, failingTest(`x=$(yes | head -c 30000000); sleep 0.4`)},
	"fix.sandbox.processes":    {`4`, "check", `process\s+limit`, failingTest("for i in 1 2 3 4 5 6; do sleep 0.4 & done; wait")},
	"fix.sandbox.output_kib":   {`1`, "check", `output\s+limit`, failingTest("yes | head -c 2000")},

	"fix.commit.author":   {`"Fix Bot <bot@example.invalid>"`, "push", "Author: Fix Bot", ""},
	"fix.commit.message":  {`"mend: {{.Title}}"`, "push", "mend: Give an empty", ""},
	"fix.commit.sign_off": {`true`, "push", "Signed-off-by", ""},

	"fix.forge.project":        {`"owner/other"`, "push", "/repos/owner/other", ""},
	"fix.forge.url":            {`"URLother/"`, "push", "/other/repos/", ""},
	"fix.forge.token_env":      {`"READER_TOKEN"`, "push", "sync failed", ""},
	"fix.forge.approval_issue": {`true`, "propose", "issues 1", ""},
	"fix.forge.approvers":      {`["reader"]`, "comment", "PUSHED", "fix.forge.approval_issue = true"},
}

// repositoryKey returns the key of a [[repository]] that does what one of [fix] does, or "".
func repositoryKey(key string) string {
	rest := strings.TrimPrefix(key, "fix.")
	switch section, _, _ := strings.Cut(rest, "."); {
	case key == "fix.repository":
		return "repository.url"
	case key != rest && slices.Contains([]string{"base", "branch", "projects", "sandbox", "forge"}, section):
		return "repository." + rest
	}
	return ""
}

// repositoryEffects are told of a shop whose repository is a [[repository]].
func repositoryEffects() map[string]laneEffect {
	effects := map[string]laneEffect{"repository.name": {`"other"`, "check", "Repository +other", ""}}
	for key, effect := range laneEffects {
		if own := repositoryKey(key); own != "" {
			effects[own] = effect
		}
	}
	return effects
}

// stories do something with a shop, and give an account of all that could be seen.
var stories = map[string]func(*shop) string{
	"scan":      func(s *shop) string { return s.run("scan") },
	"propose":   proposing,
	"overheard": overheard,
	"check": func(s *shop) string {
		s.Push("release", "Add a failing test", map[string]string{"release_test.sh": "test_release() { false; }\n"})
		return said(s, "fix", "check")
	},
	"lesson": func(s *shop) string {
		const step = `{"type":"assistant","uuid":"a%[1]s","sessionId":"%[4]s","cwd":"/src/blog","version":"2.1.0","parentUuid":null,"message":{"content":[` +
			`{"type":"tool_use","id":"%[1]s","name":"Bash","input":{"command":"npm run %[1]s"}}]}}
{"type":"user","uuid":"u%[1]s","parentUuid":"a%[1]s","message":{"content":[{"type":"tool_result","tool_use_id":"%[1]s","is_error":%[2]t,"content":%[3]q}]}}
`
		for _, id := range []string{"a", "b", "c"} {
			s.write("sessions/"+id+".jsonl", fmt.Sprintf(step, "tests", true, "Missing script: tests", id)+fmt.Sprintf(step, "test", false, "ok", id))
		}
		return s.run("scan", filepath.Join(s.home, "sessions")) + s.run("fix", "propose", "--dry-run")
	},
	"docker": func(s *shop) string {
		s.write("bin/docker", "#!/bin/sh\necho mock engine \"$@\"; exit 125\n")
		s.env = append(s.env, "PATH="+filepath.Join(s.home, "bin")+":"+os.Getenv("PATH"))
		return said(s, "fix", "check")
	},
	"dependency": func(s *shop) string {
		s.changeAnswer(`"edits": [`, `"edits": [{"path": "requirements.txt", "search": "", "replace": "left-pad\n"}, `)
		return proposing(s)
	},
	"long": func(s *shop) string {
		var source strings.Builder
		for i := range 130 {
			fmt.Fprintf(&source, "# line %d of a long remark, which a short prompt has no room for\n", i)
		}
		s.Push(forgetest.Base, "Add a remark", map[string]string{"basket.sh": s.files["basket.sh"] + source.String()})
		return s.run("scan") + s.run("fix", "propose", "--dry-run")
	},
	"comment": func(s *shop) string {
		f := s.proposed()
		s.Comment(forgetest.Reader, s.Issues()[0].Number, "/snagwatch approve "+f.ID)
		return s.run("fix", "sync")
	},
	"push": func(s *shop) string {
		s.run("scan")
		if out, code := s.try("fix", "propose"); code != 0 {
			return fmt.Sprint(out, s.Requests())
		}
		account := fmt.Sprint(said(s, "fix", "approve", s.fix().ID), s.Requests(), "branches ", s.Branches())
		if s.Head(fixBranch) != "" && len(s.Pulls()) > 0 {
			account += s.Log(fixBranch)[0].String()
			s.Merge(s.Pulls()[0].Number)
			account += s.run("fix", "sync")
		}
		return account
	},
}

func said(s *shop, args ...string) string {
	out, _ := s.try(args...)
	return out
}

func proposing(s *shop) string {
	out := s.run("scan") + s.run("fix", "propose")
	return fmt.Sprint(out, s.requests(), " requests ", len(s.requests()), " issues ", len(s.Issues()))
}

func TestEveryKeyOfTheFixLaneChangesBehaviour(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it walks the lane once or twice for each key")
	var plain sync.Map // each story is told without a key only once
	all := maps.Clone(laneEffects)
	maps.Copy(all, fixModelEffects)
	maps.Copy(all, repositoryEffects())
	for key, effect := range all {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			tell := func(settings ...string) string {
				s := newShop(t, "shell", forgetest.Fake)
				s.env = append(s.env, "MARK=inherited", "READER_TOKEN="+s.TokenOf(forgetest.Reader))
				s.settings["fix.sandbox.image"] = `"an-image"`
				if len(settings) > 1 && strings.HasPrefix(key, "repository.") {
					s.set(map[string]string{"repository.name": `"shop"`})
				}
				for _, setting := range settings {
					if key, value, ok := strings.Cut(setting, " = "); ok {
						s.set(map[string]string{key: strings.NewReplacer("HOME", s.home, "URL", s.URL).Replace(value)})
					}
				}
				return stories[effect.story](s)
			}
			assert.Regexp(t, effect.pattern, tell(effect.given, key+" = "+effect.value))
			without, _ := plain.LoadOrStore(effect.story+effect.given, sync.OnceValue(func() string { return tell(effect.given) }))
			assert.NotRegexp(t, effect.pattern, without.(func() string)())
		})
	}
}
