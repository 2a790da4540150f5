package tail

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func timed(from, n int) (lines []string) {
	for i := from; i < from+n; i++ {
		lines = append(lines, fmt.Sprintf("10:%02d:%02d %s", i/2/60, i/2%60, []string{"ERROR disk full", "DEBUG tick"}[i/4%2]))
	}
	return lines
}

func TestAnEditThatKeepsABackupCountsNothingTwice(t *testing.T) {
	for name, edit := range map[string]func(string) string{
		"nothing": func(line string) string { return line + "\n" },
		"replace": func(line string) string { return strings.Replace(line, "tick", "tick tock", 1) + "\n" },
		"delete": func(line string) string {
			if strings.Contains(line, "DEBUG") {
				return ""
			}
			return line + "\n"
		},
	} {
		for _, pattern := range []string{"app.log", "."} {
			t.Run(name, func(t *testing.T) {
				s := newSite(t, t.TempDir(), pattern)
				s.add("app.log", joined(timed(0, 200)))
				s.gives(timed(0, 200))
				s.add("app.log", joined(timed(200, 4)))
				s.rename("app.log", "app.log.bak")
				for _, line := range timed(0, 204) {
					s.add("app.log", edit(line))
				}
				s.add("app.log", joined(timed(204, 2)))
				s.gives(timed(200, 6))
				s.gives(s.log("app.log.bak", 1), s.log("app.log", 1))
			})
		}
	}
}

func TestARotationToBakIsNoEdit(t *testing.T) {
	untimed := slices.Repeat([]string{"starting", "ERROR disk full"}, 3)
	for _, runs := range [][2][]string{{timed(0, 9), timed(9, 9)}, {untimed, untimed}} {
		s := newSite(t, t.TempDir(), "app.log")
		s.add("app.log", joined(runs[0]))
		s.gives(runs[0])
		s.rename("app.log", "app.log.bak")
		s.add("app.log", joined(runs[1]))
		s.gives(runs[1])
	}
}
