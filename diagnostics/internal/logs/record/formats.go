package record

import "math/bits"

// A line is offered to three tables in turn, and the first row that recognises it wins: wrappers, then layouts, and
// then, unless the walk over its header finds a level, accessLogs. A new format is a function and a row.

// start says which lines a row is offered, by their first two bytes after any leading time and spaces. An empty set
// allows any byte.
type start struct {
	first, second string
	// timed and untimed restrict the row to lines that do, or do not, open with a time.
	timed, untimed bool
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// wrapper is a prefix that something other than the program put before its line.
type wrapper struct {
	start
	// unwrap returns the program's own line.
	unwrap func(*Parser, *header) (inner []byte, ok bool)
}

var wrappers = [...]wrapper{
	{start{timed: true, first: "ah", second: "pe"}, (*Parser).heroku},
	{start{timed: true, first: ":", second: " "}, (*Parser).pm2Daemon},
	{start{timed: true}, (*Parser).timedSyslog},
	{start{timed: true}, (*Parser).bareStamp},
	{start{untimed: true, first: "<", second: digits}, (*Parser).prioritised},
	{start{untimed: true, first: "[", second: "p"}, (*Parser).kubectl},
	{start{untimed: true, first: "[", second: digits}, (*Parser).fpmWorker},
	{start{untimed: true, first: "#", second: digits}, (*Parser).buildStep},
	{start{untimed: true, first: letters + digits}, (*Parser).namedStream},
}

// layout is a format that the walk over a header would not find, or would misread.
type layout struct {
	start
	// read fills in the record, and reports whether the line has this format.
	read func(*Parser, *header) bool
}

var layouts = [...]layout{
	{start{untimed: true, first: "VTDINWEFC", second: digits}, (*Parser).klog},
	{start{first: "TDIWE", second: "!"}, (*Parser).telegraf},
	{start{timed: true, first: "TDINWEC", second: " "}, (*Parser).etcd},
	{start{timed: true, first: "DIWEF", second: " "}, (*Parser).mongo},
	{start{first: "[P", second: digits + "H"}, (*Parser).php},
	{start{first: "#:", second: "#:"}, (*Parser).workflowCommand},
	{start{first: letters + digits + "_.@-"}, (*Parser).logfmt},
	{start{first: "[tdiwfc"}, (*Parser).dotnet},
}

// accessLogs are the formats that record one request on each line.
var accessLogs = [...]layout{
	{read: (*Parser).commonLog},
	{read: (*Parser).barredLog},
	{read: (*Parser).haproxy},
	{read: (*Parser).loadBalancer},
}

var (
	wrapperIndex = indexStarts(len(wrappers), func(i int) start { return wrappers[i].start })
	layoutIndex  = indexStarts(len(layouts), func(i int) start { return layouts[i].start })
)

// startIndex has a bit for each row of a table, so that a line costs nothing for the rows that it cannot match.
type startIndex struct {
	first, second  [256]uint32
	timed, untimed uint32
}

func indexStarts(rows int, startOf func(row int) start) *startIndex {
	index := &startIndex{}
	for row := range rows {
		s, bit := startOf(row), uint32(1)<<row
		allow(&index.first, s.first, bit)
		allow(&index.second, s.second, bit)
		if !s.untimed {
			index.timed |= bit
		}
		if !s.timed {
			index.untimed |= bit
		}
	}
	return index
}

func allow(set *[256]uint32, allowed string, bit uint32) {
	for i := range len(allowed) {
		set[allowed[i]] |= bit
	}
	if allowed == "" {
		for c := range set {
			set[c] |= bit
		}
	}
}

// rows returns a bit for each row that may match the text at b[i].
func (x *startIndex) rows(b []byte, i int, timed bool) uint32 {
	rows := x.first[peek(b, i)] & x.second[peek(b, i+1)]
	if timed {
		return rows & x.timed
	}
	return rows & x.untimed
}

// unwrap takes off the line's outermost prefix, if it has one.
func (p *Parser) unwrap(h *header) (inner []byte, ok bool) {
	for rows := wrapperIndex.rows(h.text, h.body, h.at.size > 0); rows != 0; rows &= rows - 1 {
		inner, ok = wrappers[bits.TrailingZeros32(rows)].unwrap(p, h)
		if ok {
			return inner, true
		}
	}
	return nil, false
}

// byLayout reads a line that has one of the layouts.
func (p *Parser) byLayout(h *header) bool {
	for rows := layoutIndex.rows(h.text, h.body, h.at.size > 0); rows != 0; rows &= rows - 1 {
		if layouts[bits.TrailingZeros32(rows)].read(p, h) {
			return true
		}
	}
	return false
}

// byAccessLog reads a line of an access log.
func (p *Parser) byAccessLog(h *header) bool {
	for i := range accessLogs {
		if accessLogs[i].read(p, h) {
			p.setKind(accessFormat)
			return true
		}
	}
	return false
}
