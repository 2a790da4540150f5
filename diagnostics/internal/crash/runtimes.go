package crash

import (
	"maps"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// runtimes has a row for each file that reads traces. The first opener that matches a line wins, so the loosest come last.
var runtimes = []*runtime{
	&python,
	&rich,
	&structlog,
	&ruby,
	&php,
	&elixir,
	&erlang,
	&swift,
	&dart,
	&rust,
	&eyre,
	&sanitizers,
	&libc,
	&oomKiller,
	&jvm,
	&spring,
	&bun,
	&node,
	&dotnet,
	&gin,
	&golang,
	&zerolog,
	&thrown,
}

// runtime is all that is known about the traces of one language or library.
type runtime struct {
	openers []opener
	// machines holds its steps by the name that an opener gives to trace.Runtime. The names are saved.
	machines map[string]step
	// afterThrown, if its traces may start with a plain "Type: message", matches the line that tells them from other
	// runtimes' traces. The machine called name goes on from that line.
	afterThrown *lazy.Regexp
	// thrownClues, one of which is in every such line, spare the others that pattern.
	thrownClues []string
	name        string
	// fromFields reads a trace that an error record holds as JSON data, and makes it sure if it is a crash. It is offered
	// the records that contain marker, which is a clue.
	fromFields func(t *trace, r row, record []byte)
	marker     string
}

// step reports whether a line fits the trace, and changes the trace only if so.
type step func(*trace, row) bool

// opener recognises the first line of one form of trace.
type opener struct {
	// clues are texts of minClue bytes or more, one of which is in every such line. They spare other lines the pattern.
	clues []string
	// needs, if set, is in every such line too. It spares the pattern where the clues are common.
	needs string
	// hint stands in for clues where a line has no fixed word that long. It must be quick, since it is asked about the
	// message of every line that is not routine. The pattern is then matched against that message.
	hint    func(message []byte) bool
	pattern *lazy.Regexp
	// alone says that only a header may stand before the match, and bare that not even a header may.
	alone, bare bool
	// begin sets up the trace from the line, which starts at the match, and the pattern's groups. It declines the line
	// by leaving Runtime empty.
	begin func(t *trace, r row, m []string)
}

var machines = func() map[string]step {
	all := map[string]step{"death": stepDeath}
	for _, rt := range runtimes {
		maps.Copy(all, rt.machines)
	}
	return all
}()

// advance offers a line to a trace's machine. A trace that is so far only "Type: message" gets the first that fits.
func advance(t *trace, r row) bool {
	if t.Runtime == undecided {
		for _, rt := range runtimes {
			if contains(r.text, rt.thrownClues...) && r.is(rt.afterThrown) {
				t.Runtime = rt.name
				break
			}
		}
	}
	step := machines[t.Runtime]
	return step != nil && step(t, r)
}
