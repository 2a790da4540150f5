package crash

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// OTP tells of one process's death up to three times: in the behaviour's error report, in a crash report and in its
// supervisor's report. They are one crash. Depth is 1 once no crash report is to come.

const (
	erlangReport state = "report" // ** Generic server cart terminating
	erlangReason state = "reason" // ** Reason for termination ==
	erlangCalls  state = "calls"  // exception error: bad argument
	erlangRepeat state = "repeat" // =CRASH REPORT==== or =SUPERVISOR REPORT====, about the same crash

	erlangAtom = `([a-z][\w@]*|'[^']+')`
	// maxTermBytes bounds one frame of a stack that is printed as a term.
	maxTermBytes = 1000
)

var (
	erlangException = lazy.MustCompile(`exception (error|exit|throw): (.*)`)
	erlangCall      = lazy.MustCompile(`in (?:function|call from) +` + erlangAtom + `:` + erlangAtom + `/\d+(?: \((\S+?)(?:, line |:)(\d+)\))?`)
	// The function that no clause matched is named with its arguments, and its place comes after them.
	erlangClause      = lazy.MustCompile(`^(?:no function clause matching )?` + erlangAtom + `:` + erlangAtom + `\(`)
	erlangClausePlace = lazy.MustCompile(`\) \((\S+?)(?:, line |:)(\d+)\)`)
	// lager says it all on one line.
	erlangLager    = lazy.MustCompile(`(?:(CRASH REPORT) Process .+ neighbours (?:crashed|exited)|gen_(?:server|fsm|statem|event) .+ terminated) with reason: (.+?)(?: in ` + erlangAtom + `:` + erlangAtom + `/\d+(?: line (\d+))?)?$`)
	erlangSender   = lazy.MustCompile(`^<\d+\.\d+\.\d+>(?:@\S+)?(?: (.*))?$`)
	erlangStopping = lazy.MustCompile(`\*\* (?:Generic server|State machine|gen_event handler) .*(?:terminating|crashed\.) ?(.*)`)
	erlangWhy      = lazy.MustCompile(`\*\* (?:Reason(?: for termination)? ==? *(?:(?:error|exit|throw):)?|Stacktrace =)(.*)`)
	erlangReasonIs = lazy.MustCompile(`^[{\[]*` + erlangAtom)
	// A frame as a term, with no white space: {shop,total,1,[{file,"shop.erl"},{line,24}]}. The top one may have its
	// arguments in place of their number.
	erlangTermPlace = lazy.MustCompile(`\[\{file,"([^"]+)"\},\{line,(\d+)\}`)
	erlangTermArity = lazy.MustCompile(`\{` + erlangAtom + `,` + erlangAtom + `,\d+,$`)
	erlangTermArgs  = lazy.MustCompile(`\{` + erlangAtom + `,` + erlangAtom + `,\[`)
	erlangFun       = lazy.MustCompile(`^-(.+)/\d+-.*-$`)

	erlangLibraries = strings.Fields(`erlang erl erts gen proc supervisor application init escript shell lists maps ets dets mnesia io
		file string binary timer rpc erpc inet prim ssl tls proplists dict gb sets queue unicode logger cowboy cow ranch hackney jsx`)
	// erlangReasons maps how OTP words a reason to the reason's own name.
	erlangReasons = [][2]string{
		{"no match of right hand side", "badmatch"}, {"bad argument in an arithmetic", "badarith"}, {"an error occurred when evaluating an arith", "badarith"},
		{"bad arithmetic", "badarith"}, {"no such process", "noproc"}, {"call to undefined", "undef"},
		{"bad argument", "badarg"}, {"no function clause", "function_clause"}, {"no case clause", "case_clause"}, {"no true branch", "if_clause"},
		{"undefined function", "undef"}, {"'function not exported'", "undef"}, {"bad key", "badkey"}, {"bad map", "badmap"}, {"bad function", "badfun"},
	}
)

var erlang = runtime{
	machines: map[string]step{"erlang": stepErlang},
	openers: []opener{
		{clues: []string{"** Generic server", "** State machine", "** gen_event handler"}, pattern: erlangStopping, begin: func(t *trace, r row, m []string) {
			t.Runtime, t.State, t.Sure = "erlang", erlangReport, true
			t.erlangLine(r, m[1])
		}},
		{clues: []string{"with exit value:"}, pattern: lazy.MustCompile(`Error in process <[\d.]+> .*with exit value: ?(.*)`), begin: func(t *trace, r row, m []string) {
			t.Runtime, t.State, t.Sure, t.Depth = "erlang", erlangReason, true, 1
			t.erlangTerm(r, m[1])
		}},
		{clues: []string{"init terminating in", "Runtime terminating", "Kernel pid terminated"}, alone: true,
			pattern: lazy.MustCompile(`(?:\{"init terminating in do_boot",|Runtime terminating during boot \(|\{"Kernel pid terminated",\w+,"?|Kernel pid terminated \(\w+\) \("?)(.*)`),
			begin: func(t *trace, r row, m []string) {
				t.Runtime, t.State, t.Depth = "erlang", erlangReason, 1
				t.dies()
				t.erlangTerm(r, m[1])
			}},
		{clues: []string{" with reason: "}, pattern: erlangLager, begin: func(t *trace, r row, m []string) {
			t.Runtime, t.State, t.Sure = "erlang", erlangRepeat, true
			if m[1] != "" {
				t.Depth = 1
			}
			t.erlangNamed(r, m[2])
			if m[3] != "" {
				t.erlangFrame(r, m[3], m[4], strings.Trim(m[3], "'")+".erl", m[5])
			}
		}},
		{clues: []string{"=CRASH REPORT=", "crasher:"}, pattern: lazy.MustCompile(`=CRASH REPORT====.*|\bcrasher:(?:$| initial call.*)`), begin: func(t *trace, r row, _ []string) {
			t.Runtime, t.State, t.Depth = "erlang", erlangReport, 1
			t.erlangLine(r, r.text)
		}},
		{clues: []string{"escript: exception", "** exception "}, alone: true, pattern: lazy.MustCompile(`(?:escript:|\*\*) exception (?:error|exit|throw): .*`), begin: func(t *trace, r row, _ []string) {
			t.Runtime, t.State, t.Depth, t.Uncaught, t.Fatal = "erlang", erlangReport, 1, true, r.starts("escript")
			t.erlangLine(r, r.text)
		}},
	},
}

func stepErlang(t *trace, r row) bool {
	if !r.own && r.in.headed { // Each report may have a header of its own, which RabbitMQ ends with the sender.
		message := string(withoutTags(r.in.line.Message))
		r.text, r.indent = message, 0
		if m := r.matchPart(erlangSender, message); m != nil {
			r = r.in.row([]byte(m[1]), t.State == erlangRepeat)
		}
	}
	crashReport := r.starts("=CRASH REPORT=", "crasher:", "CRASH REPORT Process ")
	supervisorReport := r.starts("=SUPERVISOR REPORT=", "supervisor: {", "Supervisor: {") || r.starts("Supervisor ") && contains(r.text, " had child ")
	switch {
	case crashReport && t.Depth == 0, supervisorReport && t.Sure:
		t.State, t.Depth, t.Settled = erlangRepeat, 1, !r.starts("=CRASH")
		return true
	case crashReport: // Only the line under the report's own heading.
		return r.text == "crasher:" && t.Gap == 0 && r.own && (t.State == erlangRepeat && !t.Settled || !t.Sure)
	case r.text == "":
		return t.Gap == 0
	case t.Fatal && r.starts("init terminating in do_boot (", "Kernel pid terminated (") && t.Gap == 0, r.starts("Crash dump is being written"):
		t.State, t.Fatal = erlangRepeat, true
		return true
	case !r.own, r.is(erlangStopping), r.starts("** (", "** exception "):
		return false
	case r.indent == 0 && !r.starts("**", "neighbours:") && (t.State != erlangReason || !t.Type.IsZero() || !r.starts("{")):
		return false
	case t.Gap > 0 && !r.is(erlangCall):
		return false
	case t.State == erlangRepeat:
		t.Settled = true
	default:
		t.erlangLine(r, r.text)
	}
	return true
}

// erlangLine reads a report's line. With the logger's single_line, that is all of the report.
func (t *trace) erlangLine(r row, text string) {
	if m := r.matchPart(erlangWhy, text); m != nil {
		t.State, text = erlangReason, m[1]
	} else if m := r.matchPart(erlangException, text); m != nil && t.Type.IsZero() {
		t.State, t.Sure, text = erlangCalls, true, m[2]
		t.erlangNamed(r, text)
	} else if hasPrefix(text, "** Client", "** Callback", "** Time-outs", "** Log", "** Postponed", "ancestors:") {
		t.State = erlangReport
	}
	if t.State != erlangReason && t.State != erlangCalls {
		return
	}
	if m := r.matchPart(erlangClause, text); m != nil && t.State == erlangCalls && len(t.Frames) == 0 {
		t.erlangFrame(r, m[1], m[2], strings.Trim(m[1], "'")+".erl", "")
		t.Unplaced = true
	}
	if m := r.matchPart(erlangClausePlace, text); m != nil && t.Unplaced {
		t.place(r, m[1], number(m[2]), !contains(m[1], "/deps/"))
	}
	calls := erlangCall.FindAllStringSubmatch(text, -1)
	for _, m := range calls {
		t.erlangFrame(r, m[1], m[2], m[3], m[4])
	}
	if len(calls) == 0 {
		term, _, _ := strings.Cut(text, "** Client")
		t.erlangTerm(r, term)
	}
}

// erlangNamed takes the reason, as a term or in words.
func (t *trace) erlangNamed(r row, reason string) {
	kind := "exit"
	said := func(words [2]string) bool { return strings.HasPrefix(strings.TrimLeft(reason, "{"), words[0]) }
	if i := slices.IndexFunc(erlangReasons, said); i >= 0 {
		kind = erlangReasons[i][1]
	} else if m := r.matchPart(erlangReasonIs, reason); m != nil {
		kind = strings.Trim(m[1], "'")
	}
	reason, _, _ = strings.Cut(reason, ",[{")
	reason, _, _ = strings.Cut(reason, " in function ")
	t.Type, t.Message = r.name(kind), r.message(strings.TrimSuffix(reason, ","))
	t.quote(r)
}

// erlangTerm reads the next piece of a term that holds a reason and then a stack, and that may break anywhere.
func (t *trace) erlangTerm(r row, text string) {
	text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "**"))
	if text == "" {
		return
	}
	if t.Type.IsZero() {
		t.erlangNamed(r, text)
	}
	rest := t.Pending.String() + strings.ReplaceAll(text, " ", "")
	for at := erlangTermPlace.FindStringSubmatchIndex(rest); at != nil; at = erlangTermPlace.FindStringSubmatchIndex(rest) {
		call := erlangTermArity.FindStringSubmatch(rest[:at[0]])
		if call == nil {
			call = erlangTermArgs.FindStringSubmatch(rest[:at[0]])
		}
		if call != nil {
			t.erlangFrame(r, call[1], call[2], rest[at[2]:at[3]], rest[at[4]:at[5]])
		}
		rest = rest[at[1]:]
	}
	t.Pending = redact.Text{}
	if len(rest) < maxTermBytes && !t.Hushed {
		t.Pending = r.code(rest, maxTermBytes)
	}
}

func (t *trace) erlangFrame(r row, module, function, file, line string) {
	module, function = strings.Trim(module, "'"), strings.Trim(function, "'")
	if m := r.matchPart(erlangFun, function); m != nil {
		function = m[1]
	}
	family, _, _ := strings.Cut(module, "_")
	t.dataFrame(r, module+":"+function, file, number(line), file != "" && !slices.Contains(erlangLibraries, family) && !contains(file, "/deps/"))
}
