package record

// field is a meaning that keys of structured records have.
type field uint8

const (
	noField field = iota
	timeField
	levelField
	priorityField
	// levelNumberField is Python's scale, where 40 is an error.
	levelNumberField
	messageField
	errorField
	errorTypeField
	stackField
	methodField
	pathField
	requestField
	statusField
	// serilogField is present if the time's key is Serilog's, which leaves out the level of routine records.
	serilogField
	logField
	streamField
	journalField
	programField
	pidField
	hostField
	transportField
	containerField
	fieldCount
)

// scope is the kind of object that a key is in.
type scope uint8

const (
	noScope scope = iota
	topScope
	errorScope
	requestScope
	timeScope
	levelScope
)

// key is what a key means. Of two keys for one field the higher rank wins, and then the earlier.
type key struct {
	field field
	rank  uint8
	// inner is the scope of the value if it is an object.
	inner scope
	// marks is a field that the key's presence sets.
	marks field
}

// keyNamed looks a key up in any letter case.
func keyNamed(name []byte, in scope) key {
	var buffer wordBuffer
	name = buffer.lower(name)
	switch in {
	case errorScope:
		return errorKey(name)
	case requestScope:
		return requestKey(name)
	case timeScope:
		if string(name) == "$date" || string(name) == "timestamp" {
			return key{field: timeField}
		}
		return key{}
	case levelScope:
		if string(name) == "name" || string(name) == "level" {
			return key{field: levelField}
		}
		return key{}
	}
	return topKey(name)
}

func topKey(name []byte) key {
	switch string(name) {
	case "time", "ts", "timestamp", "@timestamp", "asctime", "datetime", "time_local", "time_iso8601":
		return key{field: timeField, rank: 2, inner: timeScope}
	case "t", "date", "created", "timemillis", "_time", "eventtime", "start_time":
		return key{field: timeField, inner: timeScope}
	case "@t":
		return key{field: timeField, rank: 2, marks: serilogField}
	case "levelname", "level_name", "@l", "severitytext", "severity_text", "error_severity":
		return key{field: levelField, rank: 3}
	case "level", "lvl", "loglevel", "log_level", "log.level", "@level":
		return key{field: levelField, rank: 2, inner: levelScope}
	case "severity":
		return key{field: levelField, rank: 1}
	case "s", "l", "at":
		return key{field: levelField}
	case "priority":
		return key{field: priorityField}
	case "levelno":
		return key{field: levelNumberField}
	case "@mt", "messagetemplate":
		return key{field: messageField, rank: 2}
	case "message", "@m", "@message", "renderedmessage":
		return key{field: messageField, rank: 4}
	case "msg", "short_message":
		return key{field: messageField, rank: 3}
	case "event", "m", "body", "text", "textpayload", "desc":
		return key{field: messageField}
	case "err", "error", "error.message", "exception.message", "error_message", "errormessage":
		return key{field: errorField, rank: 2, inner: errorScope}
	case "error.type", "exception.type":
		return key{field: errorTypeField}
	case "exception", "exc_info", "exc_text", "@x", "thrown", "error.stack", "error.stack_trace", "err.stack",
		"exception.stacktrace":
		return key{field: stackField, rank: 2, inner: errorScope}
	case "stack", "stacktrace", "stack_trace", "backtrace", "traceback", "errorverbose", "stack_info":
		return key{field: stackField, rank: 1}
	case "fields", "record", "jsonpayload":
		return key{inner: topScope}
	case "context", "attr":
		return key{inner: requestScope}
	}
	return wrapperKey(name)
}

func wrapperKey(name []byte) key {
	switch string(name) {
	case "log":
		return key{field: logField, inner: levelScope}
	case "stream":
		return key{field: streamField}
	case "__realtime_timestamp":
		return key{field: timeField, rank: 3, marks: journalField}
	case "__cursor", "_systemd_unit":
		return key{marks: journalField}
	case "syslog_identifier":
		return key{field: programField, rank: 1, marks: journalField}
	case "_comm":
		return key{field: programField}
	case "_pid":
		return key{field: pidField}
	case "_hostname":
		return key{field: hostField}
	case "_transport":
		return key{field: transportField}
	case "container_id_full":
		return key{marks: containerField}
	}
	return requestKey(name)
}

func requestKey(name []byte) key {
	switch string(name) {
	case "method", "request_method", "requestmethod", "http.method":
		return key{field: methodField}
	case "path", "uri", "url", "request_uri", "requestpath", "requesturl", "http.url":
		return key{field: pathField}
	case "status", "status_code", "statuscode", "response_code", "downstreamstatus", "http.status_code":
		return key{field: statusField}
	case "request", "req", "response", "res", "http", "httprequest":
		return key{field: requestField, inner: requestScope}
	case "error", "exception":
		return key{field: errorField, inner: errorScope}
	}
	return key{}
}

func errorKey(name []byte) key {
	switch string(name) {
	case "message", "msg", "value", "exception_message", "errmsg":
		return key{field: errorField, rank: 1}
	case "type", "name", "class", "kind", "exception_class":
		return key{field: errorTypeField}
	case "stack", "stacktrace", "stack_trace", "backtrace", "traceback", "extendedstacktrace":
		return key{field: stackField, rank: 3}
	}
	return key{}
}

type valueKind uint8

const (
	plainValue valueKind = iota
	escapedValue
	listValue
)

// value is a field as it is written, without its quotes.
type value struct {
	raw  []byte
	kind valueKind
	rank uint8
}

// fields holds the known fields of one JSON or logfmt record.
type fields struct {
	present uint32
	values  [fieldCount]value
	// torn says that the record was cut short.
	torn bool
}

func (f *fields) has(which field) bool { return f.present>>which&1 != 0 }

func (f *fields) isRecord() bool {
	return f.has(timeField) && f.has(messageField) && (f.has(levelField) || f.has(serilogField))
}

func (f *fields) put(k key, raw []byte, kind valueKind) {
	if k.marks != noField {
		f.present |= 1 << k.marks
	}
	if k.field == noField || f.has(k.field) && f.values[k.field].rank >= k.rank && len(f.values[k.field].raw) > 0 {
		return
	}
	// A short key such as "s" may mean something else.
	if k.field == levelField && k.rank == 0 && (isDigit(peek(raw, 0)) || levelOfValue(raw) == None) {
		return
	}
	f.present |= 1 << k.field
	f.values[k.field] = value{raw, kind, k.rank}
}

// value returns a field with its escapes undone, or nil.
func (p *Parser) value(which field) []byte {
	if !p.fields.has(which) {
		return nil
	}
	v := &p.fields.values[which]
	if v.kind == escapedValue {
		start := len(p.scratch)
		p.scratch = appendUnescaped(p.scratch, v.raw)
		v.raw, v.kind = p.scratch[start:], plainValue
	}
	return v.raw
}
