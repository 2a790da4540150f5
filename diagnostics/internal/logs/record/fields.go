package record

import "bytes"

// field is a meaning that keys of structured records have.
type field uint8

const (
	noField field = iota
	timeField
	// dateField is the date of a table that has the time of day in another column.
	dateField
	levelField
	priorityField
	// typeField may say that a record with no level is an error.
	typeField
	// levelNumberField is Python's scale, where 40 is an error.
	levelNumberField
	// severityNumberField is OpenTelemetry's, where 17 is.
	severityNumberField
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
	// nextcloudField and windowsField are present if a level's number is on that program's scale.
	nextcloudField
	windowsField
	// carrierField is present if the message is a whole line of another program.
	carrierField
	// batchField is OpenTelemetry's list of records.
	batchField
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
	// extraScope has the keys of topScope, but they yield to those.
	extraScope
	// bodyScope and resourceScope are OpenTelemetry's message, and its description of the writer.
	bodyScope
	resourceScope
)

// The ranks that yield to any other, and that none beats.
const (
	extraRank = -1
	topRank   = 5
)

// key is what a key means. Of two keys for one field the higher rank wins, and then the earlier.
type key struct {
	field field
	rank  int8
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
	case extraScope:
		k := topKey(name)
		return key{field: k.field, rank: extraRank, inner: k.inner}
	case bodyScope:
		return bodyKey(name)
	case resourceScope:
		if string(name) == "service.name" {
			return key{field: programField}
		}
		return key{}
	}
	return topKey(name)
}

func bodyKey(name []byte) key {
	switch string(name) {
	case "stringvalue", "string_value", "message", "msg":
		return key{field: messageField, rank: 1}
	case "kvlistvalue":
		return key{inner: bodyScope}
	case "values":
		return key{inner: extraScope}
	}
	return key{}
}

func topKey(name []byte) key {
	switch string(name) {
	case "time", "ts", "timestamp", "@timestamp", "asctime", "datetime", "time_local", "time_iso8601", "timeunixnano",
		"time_unix_nano", "timecreated", "timegenerated":
		return key{field: timeField, rank: 2, inner: timeScope}
	case "t", "date", "created", "timemillis", "_time", "eventtime", "start_time", "observedtimeunixnano":
		return key{field: timeField, inner: timeScope}
	case "@t":
		return key{field: timeField, rank: 2, marks: serilogField}
	case "levelname", "level_name", "@l", "severitytext", "severity_text", "error_severity", "entrytype":
		return key{field: levelField, rank: 3}
	case "level", "lvl", "loglevel", "log_level", "log.level", "@level":
		return key{field: levelField, rank: 2, inner: levelScope}
	case "severity":
		return key{field: levelField, rank: 1}
	case "leveldisplayname":
		return key{field: levelField, rank: 1, marks: windowsField}
	case "s", "l", "at":
		return key{field: levelField}
	case "priority":
		return key{field: priorityField}
	case "type":
		return key{field: typeField}
	case "levelno":
		return key{field: levelNumberField}
	case "severitynumber", "severity_number":
		return key{field: severityNumberField}
	case "body":
		return key{field: messageField, inner: bodyScope}
	case "attributes", "content":
		return key{inner: extraScope}
	case "@mt", "messagetemplate":
		return key{field: messageField, rank: 2}
	case "message", "@m", "@message", "renderedmessage":
		return key{field: messageField, rank: 4}
	case "msg", "short_message":
		return key{field: messageField, rank: 3}
	case "event", "m", "text", "textpayload", "desc":
		return key{field: messageField}
	case "err", "error", "error.message", "exception.message", "error_message", "errormessage":
		return key{field: errorField, rank: 2, inner: errorScope}
	case "panic":
		return key{field: errorField, rank: 1}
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
	case "reqid":
		return key{marks: nextcloudField}
	case "providername":
		return key{marks: windowsField}
	case "app_name":
		return key{field: programField}
	case "process_id", "logstreamname", "ingestiontime", "@logstream":
		return key{marks: carrierField}
	case "resourcelogs", "resource_logs", "resourcemetrics":
		return key{field: batchField}
	}
	return requestKey(name)
}

func requestKey(name []byte) key {
	switch string(name) {
	case "method", "request_method", "requestmethod", "http.method", "http.request.method":
		return key{field: methodField}
	case "path", "uri", "url", "request_uri", "requestpath", "requesturl", "http.url", "url.path", "http.target":
		return key{field: pathField}
	case "status", "status_code", "statuscode", "response_code", "downstreamstatus", "http.status_code",
		"http.response.status_code":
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
	// doubledValue is a CSV cell with quotes in it.
	doubledValue
	listValue
)

// value is a field as it is written, without its quotes.
type value struct {
	raw  []byte
	kind valueKind
	rank int8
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

// namesLevel reports whether the record has a key for its level.
func (f *fields) namesLevel() bool {
	return f.present&(1<<levelField|1<<levelNumberField|1<<severityNumberField|1<<serilogField) != 0
}

func (f *fields) put(k key, raw []byte, kind valueKind) {
	if k.marks != noField {
		f.present |= 1 << k.marks
	}
	if k.field == noField || f.has(k.field) && f.values[k.field].rank >= k.rank && len(f.values[k.field].raw) > 0 {
		return
	}
	// A short key such as "s" may mean something else.
	if k.field == levelField && k.rank <= 0 && (isDigit(peek(raw, 0)) || levelOfValue(raw) == None) {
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
	start := len(p.scratch)
	switch v.kind {
	case escapedValue:
		p.scratch = appendUnescaped(p.scratch, v.raw)
	case doubledValue:
		for part := range bytes.SplitSeq(v.raw, []byte(`""`)) {
			p.scratch = append(append(p.scratch, part...), '"')
		}
		p.scratch = p.scratch[:len(p.scratch)-1]
	default:
		return v.raw
	}
	v.raw, v.kind = p.scratch[start:], plainValue
	return v.raw
}
