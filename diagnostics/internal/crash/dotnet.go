package crash

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var (
	dotnetFrame = lazy.MustCompile(`^at ([^\s(]+) ?\(([^()]*)\)(?:\+\w+\(\))?(?:\s*\+\s*0x\w+| \[0x\w+\])?(?: in (.+?):(?:line )?(\d+))?\s*(?:<---)*$`)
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

var dotnetOpeners = []opener{
	// PolyPilot's crash.log. Its time is local, and the app outlives an unobserved task exception.
	{[]string{"Exception] ==="}, lazy.MustCompile(`=== (\S+ \S+) \[(.+)\] ===$`), true, func(t *trace, _ row, m []string) {
		t.Runtime, t.State, t.Sure, t.Uncaught, t.Fatal = "dotnet", thrownAwaited, true, true, strings.Contains(m[2], "Unhandled")
		if at, err := time.ParseInLocation(time.DateTime, strings.ReplaceAll(m[1], ".", ":"), time.Local); err == nil {
			t.Start.Time = at
		}
	}},
	{[]string{"Unhandled exception. ", "Unhandled Exception: ", "Fatal error. "},
		lazy.MustCompile(`(?:Unhandled exception\.|Unhandled Exception:|Fatal error\.) ([\w+]+(?:\.[\w+]+)+(?:[:\x60 ].*)?|\w+(?:Exception|: .*))$`), true,
		func(t *trace, r row, m []string) {
			t.Runtime, t.State = "dotnet", thrownHead
			t.causedBy(r, m[1])
			t.dies()
		}},
	{[]string{"Stack overflow.", "Process terminated."}, lazy.MustCompile(`Stack overflow\.$|Process terminated\. ?(.*)`), true, func(t *trace, r row, m []string) {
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
		t.frame(r, function, m[3], number(m[4]), !hasPrefix(function, dotnetLibraries...))
		return true
	}
	switch text, isInner := strings.CutPrefix(r.text, "---> "); {
	case t.State == thrownAwaited && r.is(thrownLine):
		t.thrown(r)
	case isInner && t.State == thrownHead && !hasPrefix(text, "(Inner Exception #"):
		t.causedBy(r, text)
	case isInner: // a later member of an AggregateException
		t.Settled, t.Wordy = true, true
	case r.starts("--- End of inner exception"):
		t.enter(thrownFrames)
		t.Settled = t.Settled || len(t.Frames) > 0
	default:
		return r.starts("--- End of stack trace", "--------------------------------", "<---") ||
			r.starts("Repeat") && strings.HasSuffix(r.text, " times:")
	}
	return true
}

func dotnetFunction(name string) string {
	name = dotnetGeneric.ReplaceAllString(name, "")
	if !strings.Contains(name, "<") {
		return name
	}
	name = dotnetLocal.ReplaceAllString(name, "$1")
	name = dotnetLambda.ReplaceAllString(name, "$1.lambda$2")
	return dotnetAsync.ReplaceAllString(name, "$1")
}
