package crash

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func only(t *testing.T, out outcome) finding.Finding {
	require.Len(t, out.findings, 1)
	return out.findings[0]
}

func TestATraceHoldsEveryCauseAndFrame(t *testing.T) {
	for log, want := range map[string]string{
		`shop.Declined: no
for order 7
	at shop.Bank.call(Bank.java:7)
	Suppressed: java.io.IOException: close failed
		at shop.Till.close(Till.java:2)
Caused by: java.net.ConnectException: refused
	at java.base/sun.nio.ch.Net.connect0(Native Method)
	at java.base/sun.nio.ch.Net.connect(Net.java:5)`: `java.net.ConnectException: refused
    sun.nio.ch.Net.connect0 at Native Method
    sun.nio.ch.Net.connect at Net.java:5
Wrapped by: shop.Declined: no
for order 7
  * shop.Bank.call at Bank.java:7
Also: java.io.IOException: close failed
  * shop.Till.close at Till.java:2`,

		`==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x6030
    #0 0x55 in total /srv/cart.c:11:3
freed by thread T0 here:
    #0 0x56 in free (/lib/libasan.so.8+0x12)
    #1 0x57 in empty /srv/cart.c:4:3`: `heap-use-after-free
  * total at /srv/cart.c:11
Also: freed by thread T0 here
    free at /lib/libasan.so.8
  * empty at /srv/cart.c:4`,

		`System.Exception: outer
 ---> System.FormatException: inner
   at System.Number.Parse()
   --- End of inner exception stack trace ---
   at Shop.Cart.Load() in /src/Cart.cs:line 4`: `System.FormatException: inner
    System.Number.Parse
Wrapped by: System.Exception: outer
  * Shop.Cart.Load at /src/Cart.cs:4`,

		goPanic + "\ngoroutine 2 [sleep]:\nmain.idle()\n\t/srv/app/idle.go:1": `nil pointer dereference
  * main.applyDiscount at /srv/app/cart.go:23
  * main.checkout at /srv/app/cart.go:60
… other exceptions or threads left out: 1`,

		handledFirst: `ValueError: no price
  * price at /srv/a.py:5
While handling: KeyError: 1
  * price at /srv/a.py:3`,
	} {
		assert.Equal(t, want, only(t, read(t, log)).Trace.Text().String())
	}
}

func TestALongTraceDropsLibraryFramesAndCountsThem(t *testing.T) {
	const frames = 1000
	var java, python []string
	for i := range frames {
		class, folder := "java.util.Chain", "/v/site-packages/chain"
		if i%100 == 50 {
			class, folder = "shop.Cart", "/srv"
		}
		java = append(java, fmt.Sprintf("\tat %s.f%d(A.java:1)", class, i))
		python = append([]string{fmt.Sprintf(`  File "%s/a.py", line 1, in f%d`, folder, i)}, python...)
	}
	for _, log := range []string{
		"java.io.IOException: no\n" + strings.Join(java, "\n"),
		"Traceback (most recent call last):\n" + strings.Join(python, "\n") + "\nOSError: no",
	} {
		f := only(t, read(t, log))
		kept, at, inApp := f.Trace.Frames(), -1, 0
		require.Len(t, kept, finding.MaxTraceFrames)
		for _, frame := range kept {
			at += 1 + frame.OmittedAbove
			assert.True(t, strings.HasSuffix(frame.Function.String(), fmt.Sprint("f", at)), "%s stands at %d", frame.Function, at)
			if frame.InApp {
				inApp++
			}
		}
		assert.Equal(t, []int{frames - 1, frames / 100}, []int{at, inApp})
		assert.Regexp(t, `… 9\d\d of its 100\d lines not shown$`, f.Evidence[0].Text.String())
	}
}

func TestALongChainKeepsItsRootAndCountsTheCausesThatItDrops(t *testing.T) {
	var log strings.Builder
	log.WriteString("java.io.IOException: outer\n\tat shop.Cart.f(A.java:1)\n")
	for i := range 30 {
		fmt.Fprintf(&log, "Caused by: shop.Fault%dException: no\n\tat shop.Cart.f(A.java:1)\n", i)
	}
	trace := only(t, read(t, log.String())).Trace
	require.Len(t, trace.Causes, finding.MaxTraceCauses)
	assert.Equal(t, 31-finding.MaxTraceCauses, trace.OmittedCauses)
	assert.Equal(t, "shop.Fault29Exception", trace.Causes[0].Type.String())
	assert.Equal(t, "outer", trace.Causes[finding.MaxTraceCauses-1].Message.String())
}

const (
	handledFirst = `Traceback (most recent call last):
  File "/srv/a.py", line 3, in price
KeyError: 1

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/srv/a.py", line 5, in price
ValueError: no price`
	installed = `Traceback (most recent call last):
  File "/srv/till/v/site-packages/till/drawer.py", line 3, in open_drawer
  File "/srv/till/v/site-packages/yaml/loader.py", line 8, in load
KeyError: 'float'`
)

func TestNamedAndHeldCodeIsTheProgramsOwn(t *testing.T) {
	holds := func(_, file string) bool { return strings.HasSuffix(file, "till/drawer.py") }
	for _, app := range []App{{Names: []string{"till"}}, {Holds: holds}} {
		out := readAs(t, app, installed)
		assert.Equal(t, []string{"1 warning: KeyError in open_drawer"}, out.summary())
		require.NotEmpty(t, out.renames)
		assert.Equal(t, only(t, read(t, installed)).ID, out.renames[0].From, "it takes over from the finding without the setting")
	}
	for name, log := range map[string]string{
		"org.apache.till":      "java.io.IOException: no\n\tat org.apache.tillage.A.other(A.java:1)\n\tat org.apache.till.A.own(A.java:1)",
		"@acme/till":           "TypeError: no\n    at own (/srv/node_modules/@acme/till/a.js:1:1)",
		"till":                 "/v/gems/till-1.2.0/lib/a.rb:1:in 'own': no (KeyError)",
		"github.com/acme/till": "panic: no\ngoroutine 1 [running]:\ngithub.com/acme/till.own()\n\t/go/pkg/mod/github.com/acme/till@v1.0.0/a.go:1",
	} {
		assert.Nil(t, only(t, read(t, log)).Location, name)
		assert.Contains(t, only(t, readAs(t, App{Names: []string{name}}, log)).Title.String(), " in own", name)
	}
}

// The ids are those that the release without traces gave.
func TestACrashKeepsItsFormerIDOrTakesOverFromIt(t *testing.T) {
	assert.Equal(t, "115afa7723531f3902d748d07ab684c9", only(t, read(t, goPanic)).ID)
	assert.Empty(t, read(t, goPanic).renames)
	for log, former := range map[string]string{
		handledFirst: "af68fbb6174a8c2d73bad7861b98df1a",
		"Error: booked\n    at a (/s/h.js:1:1)\n    at b (/s/h.js:2:1)\n    at c (/s/h.js:3:1)\n    at d (/s/r.js:4:1)": "aea935b3ea700aed20cd2d27a85e12eb",
		"Error: refused\n    at emit (events.js:400:28)":                                                                "a97954972653833aa3783fbe55cbefd6",
	} {
		out := read(t, log)
		var renames [][2]string
		for _, r := range out.renames {
			renames = append(renames, [2]string{r.From, r.To})
		}
		assert.Equal(t, [][2]string{{former, only(t, out).ID}}, renames, log)
	}
}

func TestAFramesFileIsAPathAndNotWebpacksURL(t *testing.T) {
	out := read(t, "TypeError: no price\n    at total (webpack-internal:///(rsc)/./src/app/page.tsx:12:20)\n")
	require.Len(t, out.findings, 1)
	assert.Equal(t, "src/app/page.tsx", out.findings[0].Location.File.String())
}
