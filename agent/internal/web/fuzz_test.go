package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func FuzzQuery(f *testing.F) {
	for _, params := range []string{
		"", "q=cart&sort=count&limit=2&offset=1", "kind=session.*&severity=warning&status=all", "kind=[", "limit=0", "q=%ff&q=",
		"agent=claude&state=died&project=shop", "offset=1073741824", "%zz", "q=" + hostile, "q=%00'%25_%5C",
	} {
		f.Add(params)
	}
	s := demoSite(f)
	cookie, _ := s.signIn()
	f.Fuzz(func(t *testing.T, params string) {
		if strings.ContainsFunc(params, func(r rune) bool { return r <= ' ' || r == 0x7f || r == '#' }) || len(params) > 4<<10 {
			params = url.QueryEscape(params[:min(len(params), 1<<10)])
		}
		s.t = t
		for _, list := range []string{"findings", "sessions", "proposals"} {
			got := s.get("/v1/" + list + "?" + params)
			require.True(t, json.Valid([]byte(got.body)), got.body)
			if got.status != http.StatusOK {
				require.Equal(t, http.StatusBadRequest, got.status, got.body)
				require.NotEmpty(t, gjson.Get(got.body, "error").Str)
				continue
			}
			require.LessOrEqual(t, gjson.Get(got.body, list+".#").Int(), gjson.Get(got.body, "total").Int())
		}
		for _, page := range []string{"/findings", "/sessions", "/fixes"} {
			got := s.ask(page+"?"+params, nil, "Cookie", cookie)
			require.Contains(t, []int{http.StatusOK, http.StatusBadRequest}, got.status, got.body)
			require.Equal(t, 1, strings.Count(got.body, "<script"), "the page's own")
			require.NotContains(t, got.body, "<img src=/planted")
		}
	})
}

func FuzzDiffLines(f *testing.F) {
	f.Add("keep\n", "-- a/x\n", "++ b/x\n@@ -1 +1 @@\n", "\\ No newline at end of file\n@@ -0,0 +9999999999999999999999\n")
	f.Fuzz(func(t *testing.T, same, removed, added, rest string) {
		var hunk strings.Builder
		var classes []string
		counts := map[string]int{}
		for _, part := range [][3]string{{"same", " ", same}, {"del", "-", removed}, {"add", "+", added}} {
			for line := range strings.SplitSeq(part[2], "\n") {
				hunk.WriteString(part[1] + line + "\n")
				classes = append(classes, part[0])
				counts[part[0]]++
			}
		}
		diff := fmt.Sprintf("@@ -1,%d +1,%d @@\n%s%s\n", counts["same"]+counts["del"], counts["same"]+counts["add"], &hunk, rest)
		var shown strings.Builder
		for i, line := range diffLines(diff) {
			shown.WriteString(line.Text + "\n")
			if 0 < i && i <= len(classes) {
				require.Equal(t, classes[i-1], line.Class)
			}
		}
		require.Equal(t, diff, shown.String())
	})
}
