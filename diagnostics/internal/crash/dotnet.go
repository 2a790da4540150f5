package crash

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var (
	dotnetFrame = lazy.MustCompile(`^at ([^\s(]+) ?\(([^()]*)\)(?:\+\w+\(\))?(?:\s*\+\s*0x\w+| \[0x\w+\])?(?: in (.+?):(?:line )?(\d+))?\s*(?:<---)*$`)
	dotnetStart = lazy.MustCompile(`^---> |` + dotnetFrame.String())
	// The compiler's names for async methods, local functions and lambdas hold the method's own:
	// "<Load>d__3.MoveNext", "<Main>g__Parse|0_1", "<>c__DisplayClass8_0.<Main>b__1".
	dotnetLocal     = lazy.MustCompile(`(?:<>c\w*\.)?<+[\w.]+>\$?>?g__(\w+)\|\w+(?:>d)?(?:\.MoveNext)?`)
	dotnetLambda    = lazy.MustCompile(`(?:<>c\w*\.)?<+(\w+)>\$?>?b__(?:\d+_)?(\d+)(?:>d)?(?:\.MoveNext)?`)
	dotnetAsync     = lazy.MustCompile(`<+(\w+)>\$?>?\w*(?:\.MoveNext)?`)
	dotnetGeneric   = lazy.MustCompile("`\\d+|\\[.*\\]")
	dotnetLibraries = strings.Fields(`System. Microsoft. Interop. Internal. Windows. Mono. Android. Java. UIKit. Foundation.
		ObjCRuntime. WinRT. Xamarin. Newtonsoft. Npgsql. MySqlConnector. MongoDB. StackExchange. Dapper. Serilog. NLog. Polly.
		Grpc. Google. Azure. Amazon. AutoMapper. MediatR. Autofac. Castle. Xunit. NUnit. SQLite. StreamJsonRpc. lambda_method`)
)

var dotnet = runtime{
	openers: dotnetOpeners, machines: map[string]step{"dotnet": stepDotnet}, name: "dotnet",
	afterThrown: dotnetStart, thrownClues: []string{"at ", "---> "},
}

var dotnetOpeners = []opener{
	// PolyPilot's crash.log. Its time is local, and the app outlives an unobserved task exception.
	{clues: []string{"Exception] ==="}, alone: true, pattern: lazy.MustCompile(`=== (\S+ \S+) \[(.+)\] ===$`), begin: func(t *trace, r row, m []string) {
		r.in.singular = true
		t.Runtime, t.State, t.Sure, t.Uncaught, t.Fatal = "dotnet", thrownAwaited, true, true, strings.Contains(m[2], "Unhandled")
		if at, err := time.ParseInLocation(time.DateTime, strings.ReplaceAll(m[1], ".", ":"), time.Local); err == nil {
			t.Start.Time = at
		}
	}},
	{clues: []string{"Unhandled exception. ", "Unhandled Exception: ", "Fatal error. "}, alone: true, pattern: lazy.MustCompile(`(?:Unhandled exception\.|Unhandled Exception:|Fatal error\.) ([\w+]+(?:\.[\w+]+)+(?:[:\x60 ].*)?|\w+(?:Exception|: .*))$`),
		begin: func(t *trace, r row, m []string) {
			t.Runtime, t.State = "dotnet", thrownHead
			t.causedBy(r, m[1])
			t.dies()
		}},
	{clues: []string{"Stack overflow.", "Process terminated."}, alone: true, pattern: lazy.MustCompile(`Stack overflow\.$|Process terminated\. ?(.*)`), begin: func(t *trace, r row, m []string) {
		kind := "FailFast"
		if r.starts("Stack") {
			kind = "stack overflow"
		}
		t.Runtime, t.State, t.Uncaught, t.Fatal = "dotnet", thrownHead, true, true
		t.because(r, kind, m[1])
	}},
}

// stepDotnet reads a trace that names all its exceptions first, and then gives the frames of the innermost.
func stepDotnet(t *trace, r row) bool {
	if m := r.match(dotnetFrame); m != nil { //    at Shop.Cart.Total(Int32 id) in /src/Cart.cs:line 41
		function := dotnetFunction(m[1])
		t.Sure, t.State = true, thrownFrames
		if t.Top.IsZero() && t.Aside > 0 { // The root has no frames.
			t.Top = r.name(function)
		}
		t.frame(r, function, m[3], number(m[4]), !hasPrefix(function, dotnetLibraries...))
		return true
	}
	switch text, isInner := strings.CutPrefix(r.text, "---> "); {
	case t.State == thrownAwaited && r.is(thrownLine):
		t.thrown(r)
	case isInner && t.State == thrownHead && !hasPrefix(text, "(Inner Exception #"):
		t.causedBy(r, text)
	case isInner: // a later member of an AggregateException
		_, member, _ := strings.Cut(text, ") ")
		t.besides(r, finding.Related, member)
		t.Wordy = true
	case r.starts("--- End of inner exception"):
		t.enter(thrownFrames)
		if t.Aside < len(t.Others) && t.Others[t.Aside].Role == finding.Wrapper { // The next wrapper's frames follow.
			t.Settled = true
			t.Aside++
		}
	default:
		return r.starts("--- End of stack trace", "--------------------------------", "<---") ||
			r.starts("Repeat") && strings.HasSuffix(r.text, " times:")
	}
	return true
}

func dotnetFunction(name string) string {
	if strings.ContainsAny(name, "`[") {
		name = dotnetGeneric.ReplaceAllString(name, "")
	}
	if !strings.Contains(name, "<") {
		return name
	}
	name = dotnetLocal.ReplaceAllString(name, "$1")
	name = dotnetLambda.ReplaceAllString(name, "$1.lambda$2")
	return dotnetAsync.ReplaceAllString(name, "$1")
}
