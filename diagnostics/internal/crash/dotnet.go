package crash

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// "=== 2026-12-22 08:41:46 [AppDomain.UnhandledException] ===", in PolyPilot's crash.log
	dotnetBanner = regexp.MustCompile(`^=== (\S+ \S+) \[(.+)\] ===\s*$`)
	// "Unhandled exception. System.X: message", " ---> System.X: message" or "Save failed: System.X: message"
	dotnetException = regexp.MustCompile("(?:^|[\\s:.>] )((?:[A-Z]\\w*\\.)+\\w*Exception)(?:`\\d+\\S*)?(?: \\([^)]*\\))?(?::\\s*(.*))?$")
	// "   at Shop.Cart.Total(Int32 id) in /src/Cart.cs:line 41"
	dotnetFrame = regexp.MustCompile(`^\s+at ([^\s(]+)\(([^():]*)\)(?:\s*\+\s*0x\w+)?(?: in (.+):line (\d+))?(?:<---)*\s*$`)
	// The compiler's names for lambdas and async methods hold the method's own: "<>c__DisplayClass8_0.<Main>b__1".
	dotnetGenerated = regexp.MustCompile(`(?:<>c\w*\.)?<+(\w+)>\$?\w*(?:\|\w+)?(?:>d)?(?:\.MoveNext)?`)
)

func dotnetLibrary(function string) bool {
	return strings.HasPrefix(function, "System.") || strings.HasPrefix(function, "Microsoft.")
}

func parseDotnetFrame(text string) (function, file string, line int, ok bool) {
	match := dotnetFrame.FindStringSubmatch(text)
	if match == nil || match[2] == "Native Method" || match[2] == "Unknown Source" { // those are the JVM's
		return "", "", 0, false
	}
	line, _ = strconv.Atoi(match[4])
	return dotnetGenerated.ReplaceAllString(match[1], "$1"), match[3], line, true
}
