package crash

import (
	"bytes"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const elixirDetails state = "details" // Last message: :tick

var (
	elixirHead = lazy.MustCompile(`^\*\* \(([A-Z][\w.]*|exit|stop|throw|EXIT from [^)]*)\)(?: (.*))?$`)
	// "(shop 0.3.0) lib/shop/cart.ex:52: Shop.Cart.total/1", or with no place and the arguments: ":erlang.hd([])".
	elixirFrame    = lazy.MustCompile(`^(?:\((\w+)(?: [\w.+-]+)?\) )?(?:(\S+\.\w+|iex|nofile):(\d+): (.+)|((?::\w+|[A-Z][\w.]*)\.(?:\w+[?!]?|[-+*/]+))(?:/\d+|\(.*\)))$`)
	elixirFunction = lazy.MustCompile(`^(?:anonymous fn(?:/\d+|\(.*\)) in )?([^\s(]+?)(?:/\d+|\(.*| .*)?$`)
	// elixirLibraries are the applications, and the first words of those, that are no program's own.
	elixirLibraries = strings.Fields(`elixir stdlib kernel erts logger mix iex eex ex_unit ssl crypto inets phoenix plug cowboy ranch
		bandit thousand_island ecto db_connection postgrex myxql oban telemetry jason poison finch mint req tesla hackney
		httpoison absinthe broadway gen_stage nimble ash decimal swoosh redix websock`)
)

var elixir = runtime{
	machines: map[string]step{"elixir": stepElixir},
	openers: []opener{{hint: isElixirHead, pattern: elixirHead, begin: func(t *trace, r row, m []string) {
		t.Runtime = "elixir"
		t.elixirRaised(r, m)
		// One that is indented is part of something else, such as a failed test.
		t.Sure = r.in.headed || r.in.text[0] == '*'
		if t.Sure && !r.logged() {
			t.dies()
		}
	}}},
}

func isElixirHead(text []byte) bool {
	for len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	return bytes.HasPrefix(text, []byte("** ("))
}

func (t *trace) elixirRaised(r row, m []string) {
	kind := m[1]
	if kind == "stop" || hasPrefix(kind, "EXIT") {
		kind = "exit"
	}
	t.State = thrownHead
	t.because(r, kind, m[2])
}

func stepElixir(t *trace, r row) bool {
	if m := r.match(elixirHead); m != nil {
		// What an exit was caused by is indented under it.
		if r.indent == 0 || t.Gap > 0 || t.State != thrownHead {
			return false
		}
		t.elixirRaised(r, m)
		return true
	}
	if m := r.match(elixirFrame); m != nil && (m[2] != "" || m[1] != "" || r.indent > 0) {
		t.elixirFrame(r, m)
		return true
	}
	switch {
	case r.starts("Client ") && strings.HasSuffix(r.text, " is alive"):
		t.aside(r, finding.Related, "the calling process", "")
	case r.starts("Last message", "Function: "):
		// Only the logger's report of one process has these, so the program went on, even if no header showed that.
		t.Uncaught, t.Fatal = false, false
	case r.starts("State: ", "Client ", "Args: ", "Process Label: ", "Initial Call: ", "Ancestors: "):
	case t.State == elixirDetails && t.Gap == 0 && r.own && (r.indent > 0 || r.text == "}" || r.text == "]"):
	default:
		return false
	}
	t.enter(elixirDetails)
	return true
}

func (t *trace) elixirFrame(r row, m []string) {
	app, file, function := m[1], m[2], m[5]
	if named := r.matchPart(elixirFunction, m[4]); named != nil { // A script's own code is called "(file)".
		function = named[1]
	}
	if strings.HasPrefix(function, ":elixir_compiler_") {
		function = ""
	}
	isLibrary := func(name string) bool { return app == name || strings.HasPrefix(app, name+"_") }
	inApp := strings.Contains(file, ".") && !slices.ContainsFunc(elixirLibraries, isLibrary) && !contains("/"+file, "/deps/") &&
		(app != "" || !strings.HasSuffix(file, ".erl"))
	t.Sure = true
	if t.State == thrownHead {
		t.State = thrownFrames
	}
	t.frame(r, function, file, number(m[3]), inApp)
}
