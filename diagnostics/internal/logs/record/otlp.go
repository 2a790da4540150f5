package record

import (
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// batched is one of the records in a line of OpenTelemetry's JSON encoding, with the attributes of what wrote it.
type batched struct{ resource, record []byte }

// otlp reads the first record of {"resourceLogs":[{"resource":{},"scopeLogs":[{"logRecords":[]}]}]}, and keeps the
// others for Next.
func (p *Parser) otlp() {
	p.setKind(otlpFormat)
	for logs := range elements(p.value(batchField)) {
		resource := member(member(logs, "resource"), "attributes")
		for scope := range elements(member(logs, "scopeLogs", "scope_logs", "instrumentationLibraryLogs")) {
			for record := range elements(member(scope, "logRecords", "log_records", "logs")) {
				p.batch = append(p.batch, batched{resource, record})
			}
		}
	}
	if len(p.batch) == 0 {
		p.rec.Headed, p.line.settled = true, true
		return
	}
	p.readBatched()
}

// Next returns the next record of the line that was last given to Parse, if that line holds several.
func (p *Parser) Next() (rec *Record, ok bool) {
	if len(p.batch) == 0 {
		return nil, false
	}
	return p.nextBatched(), true
}

func (p *Parser) nextBatched() *Record {
	p.rec, p.line = Record{}, lineState{kind: p.line.kind}
	p.readBatched()
	return p.finish()
}

func (p *Parser) readBatched() {
	next := p.batch[0]
	p.batch = p.batch[1:]
	p.scanJSON(next.record)
	p.fields.attributes(next.resource, resourceScope)
	p.rec.Text, p.rec.Message = next.record, next.record
	p.rec.Program = p.value(programField)
	p.rec.Stream = xxhash.Sum64(next.resource)
	p.structured(otlpFormat)
}

// attributes collects the known fields of [{"key":"name","value":{"stringValue":"text"}}].
func (f *fields) attributes(list []byte, in scope) {
	for pair := range elements(list) {
		name := member(pair, "key")
		if len(name) < 2 {
			continue
		}
		k := keyNamed(name[1:len(name)-1], in)
		if k.field == noField {
			continue
		}
		if scalar := member(member(pair, "value"), "stringValue", "intValue", "string_value"); len(scalar) > 0 {
			k.inner = noScope
			f.member(scalar, 0, k, maxNesting)
		}
	}
}

// member returns the JSON value that an object has under one of the names, or nil.
func member(object []byte, names ...string) []byte {
	if peek(object, 0) != '{' {
		return nil
	}
	for i := skipSpaces(object, 1); peek(object, i) == '"'; {
		nameEnd, _ := stringEnd(object, i+1)
		start := min(skipSpaces(object, skipSpaces(object, nameEnd+1)+1), len(object))
		end := valueEnd(object, start)
		if slices.ContainsFunc(names, func(name string) bool { return string(object[i+1:nameEnd]) == name }) {
			return object[start:end]
		}
		i = skipSpaces(object, skipSpaces(object, end)+1)
	}
	return nil
}

// elements yields the objects in a JSON list.
func elements(list []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := skipSpaces(list, 1); peek(list, i) == '{'; {
			end := nestedEnd(list, i)
			if !yield(list[i:end]) {
				return
			}
			i = skipSpaces(list, skipSpaces(list, end)+1)
		}
	}
}
