package transcript

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzMayWrite(f *testing.F) {
	rule := regexp.MustCompile(`(?:^|[^2&])>>?\s*[^&\s/]|>>?\s*/[^d]|\b(?:tee|mv|cp|patch|\w*fmt|prettier|black)\b|\bgit (?:checkout|switch|pull|merge|rebase|reset|restore|stash|apply)\b`)
	for _, seed := range []string{
		"go test 2>&1 | tail", "ls > out", "ls 2> err", "ls 2>> err", "ls &>/tmp/x", "ls >/dev/null", ">x", "a >", "a > /", "a|tee b", "teen",
		"gofmt -w .", "fmt_x", "git stash pop", "git status", "legit pull", "x;git pull", "émv",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		assert.Equal(t, len(command) > maxSeenThrough || rule.MatchString(command), Tool{Class: Shell, Target: command}.MayWrite())
	})
}

func TestPatchedFiles(t *testing.T) {
	patch := "*** Begin Patch\n*** Update File: a b.go \r\n*** Move to: c: d.go\n+*** Add File: quoted\n*** Add File: \n*** Delete File: a b.go"
	assert.Equal(t, []string{"a b.go", "c: d.go"}, PatchedFiles(patch))

	var many strings.Builder
	for n := range 200_000 {
		many.WriteString("*** Add File: " + strconv.Itoa(n) + "\n")
	}
	assert.Len(t, PatchedFiles(many.String()), 200_000, "in time that follows the patch's size")
}
