package crash

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	bunBanner  state = "banner"  // Bun v1.3.9 (0a1b2c3d) Linux x64
	bunExcerpt state = "excerpt" // 12 |   return item.price;
	bunPanic   state = "panic"   // panic(main thread): Segmentation fault at address 0x18
)

var (
	bunPanicked = lazy.MustCompile(`panic(?:\((?:main thread|thread \d+|[\w ]+)\))?: (.+?)(?: at address 0x\w+)?$`)
	bunSource   = lazy.MustCompile(`^\d+ \|`)
	bunFact     = lazy.MustCompile(`^(?:Linux Kernel|WSL Kernel|macOS v|Windows v|CPU: |Args: |Features: |Builtins: |Elapsed: |RSS: )`)
)

// Bun's JavaScript errors go on as Node's, once the lines of source before them are past.
var bun = runtime{
	machines: map[string]step{"bun": stepBun},
	openers: []opener{
		{clues: []string{") Linux ", ") macOS ", ") Windows "}, alone: true, pattern: lazy.MustCompile(`Bun (?:Canary |Debug )?v\d\S* \(\w+\) (?:Linux|macOS|Windows) .*`),
			begin: func(t *trace, _ row, _ []string) { t.Runtime, t.State, t.Uncaught = "bun", bunBanner, true }},
		{clues: []string{"panic(main thread)", "panic(thread "}, alone: true, pattern: bunPanicked, begin: (*trace).bunPanics},
		{hint: isBunSource, bare: true, pattern: bunSource, begin: func(t *trace, _ row, _ []string) { t.Runtime, t.State = "bun", bunExcerpt }},
	},
}

func isBunSource(text []byte) bool {
	i := 0
	for i < len(text) && text[i] == ' ' {
		i++
	}
	digits := i
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i > digits && bytes.HasPrefix(text[i:], []byte(" |"))
}

func (t *trace) bunPanics(r row, m []string) {
	t.Runtime, t.State, t.Type, t.Message = "bun", bunPanic, r.name("Bun panic"), r.message(m[1])
	if signal, ok := signals[m[1]]; ok {
		t.Type = r.name("Bun " + signal)
	}
	t.dies()
	t.quote(r)
}

func stepBun(t *trace, r row) bool {
	switch {
	case t.State == bunExcerpt && r.is(nodeCarets):
		t.Runtime, t.State = "node", thrownAwaited
	case t.State == bunExcerpt:
		return r.is(bunSource)
	case t.State == bunBanner && r.starts("panic") && r.is(bunPanicked):
		t.bunPanics(r, r.match(bunPanicked))
	case t.State == bunBanner && r.starts("oh no: Bun has run out of memory"):
		t.bunPanics(r, []string{r.text, outOfMemory})
	case t.State == bunBanner:
		return r.is(bunFact)
	default:
		return r.starts("oh no: ", "To send a redacted", "please file a GitHub", "https://bun.report/")
	}
	return true
}
