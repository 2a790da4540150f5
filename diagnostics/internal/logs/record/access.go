package record

import "bytes"

// maxAccessPrefix is how far into an access line its request may start.
const maxAccessPrefix = 320

// asked is the parts of a line in the common format. If the digits after the request are no valid status,
// only status is set, so that they are still pinned.
type asked struct{ method, path, status []byte }

// quotedRequest returns the index of the quote that opens a line's request, or -1.
func quotedRequest(text []byte) int {
	quote := bytes.IndexByte(text[:min(len(text), maxAccessPrefix)], '"')
	if quote < 2 || text[quote-1] != ' ' {
		return -1
	}
	return quote
}

// commonLog reads the common and combined formats and their relatives: a client, a time in brackets, a quoted request
// and a status. The time may come first or be missing if the request is plainly HTTP.
func (p *Parser) commonLog(h *header) bool {
	text := h.text
	quote := quotedRequest(text)
	if quote < 0 {
		return false
	}
	end, _ := stringEnd(text, quote+1)
	if isDigit(peek(text, end+2)) {
		p.line.literal = p.line.literal || p.asked.status != nil // A form has room for one.
		p.asked.status = text[end+2 : skipDigits(text, end+2)]
	}
	if peek(text, end+1) != ' ' || !isStatus(text, end+2) {
		return false
	}
	var at stamp
	if open := bytes.LastIndexByte(text[:quote], '['); open >= 0 {
		p.Dates.scan(text[open+1:], p.line.depth, &at)
	}
	request := text[quote+1 : end]
	method, path := splitRequest(request)
	if at.size == 0 && !bytes.Contains(request, []byte(" HTTP/")) && (!h.timed || !isMethod(method)) {
		return false
	}
	p.setTime(&at)
	p.asked.method, p.asked.path = method, path
	p.request(method, path, p.asked.status)
	return true
}

// barredLog reads `TIME | 500 | 1.2ms | client | GET "/path"`, as Gin and Fiber write it.
func (p *Parser) barredLog(h *header) bool {
	b := h.text
	status := skipSpaces(b, h.message+len(" |"))
	if !has(b, h.message, " |") || !isDigit(peek(b, status)) {
		return false
	}
	p.line.literal = true
	if !isStatus(b, status) {
		return false
	}
	for cell := range bytes.SplitSeq(b[status:], []byte("|")) {
		cell = trimLeft(cell)
		method := cell[:skipLetters(cell, 0)]
		if !isMethod(method) {
			continue
		}
		_, path, _ := bytes.Cut(b[status:], method)
		path = bytes.TrimLeft(path, ` |"`)
		p.request(method, bytes.TrimSuffix(path[:skipToken(path, 0)], []byte(`"`)), b[status:status+3])
		return true
	}
	return false
}

// haproxy reads `client [TIME] frontend backend/server 0/0/1/5/6 503 212 ... "GET /path HTTP/1.1"`, and the TCP form,
// `client [TIME] frontend backend/server 1/0/3 92 SC ...`.
func (p *Parser) haproxy(h *header) bool {
	if !h.timed || peek(h.text, h.message) != ']' {
		return false
	}
	var fields [6][]byte // frontend, backend/server, timers, then status and size, or size and how the session ended
	rest := splitFields(h.text[h.message+1:], fields[:])
	backend, _, named := bytes.Cut(fields[1], []byte("/"))
	if !named || len(bytes.Trim(fields[2], digits+"/+-")) > 0 {
		return false
	}
	switch bytes.Count(fields[2], []byte("/")) {
	case 4:
		_, request, _ := bytes.Cut(rest, []byte(` "`))
		method, path := splitRequest(request)
		p.request(method, bytes.TrimSuffix(path, []byte(`"`)), fields[3])
	case 2:
		p.rec.Level, p.rec.Headed, p.line.settled = Routine, true, true
		p.rec.Message = p.concat([]byte("connections to "), backend)
		if ending := string(fields[4]); ending == "SC" || ending == "sC" || ending == "sQ" {
			p.rec.Level, p.rec.Message = Error, p.concat(p.rec.Message, []byte(" reached no server"))
		}
	default:
		return false
	}
	return true
}

// loadBalancer reads AWS's application and classic formats: `[type] TIME name client target 0.001 0.002 0.000 502 -
// received sent "GET https://host:443/path HTTP/1.1"`. The first status is what the client got.
func (p *Parser) loadBalancer(h *header) bool {
	quote := quotedRequest(h.text)
	if quote < 0 {
		return false
	}
	rest := h.text[:quote]
	if isLower(rest[0]) {
		rest = trimLeft(rest[skipToken(rest, 0):])
	}
	if peek(rest, len("2006-01-02")) != 'T' {
		return false
	}
	var fields [11][]byte
	if len(trimLeft(splitFields(rest, fields[:]))) > 0 || len(fields[10]) == 0 || bytes.IndexByte(fields[2], ':') < 0 {
		return false
	}
	var at stamp
	if p.Dates.scan(fields[0], p.line.depth, &at); at.size == 0 {
		return false
	}
	p.setTime(&at)
	method, url := splitRequest(h.text[quote+1:])
	p.request(method, withoutOrigin(url), fields[7])
	return true
}

// splitFields fills fields with the first words of b, and returns the rest.
func splitFields(b []byte, fields [][]byte) (rest []byte) {
	end := 0
	for i := range fields {
		start := skipSpaces(b, end)
		end = skipToken(b, start)
		fields[i] = b[start:end]
	}
	return b[end:]
}

func isStatus(b []byte, i int) bool {
	return peek(b, i)-'1' < 5 && skipDigits(b, i) == i+3 && !isWord(peek(b, i+3))
}

// splitRequest takes "GET /path HTTP/1.1" apart. What a scanner sent in place of a request has no path.
func splitRequest(request []byte) (method, path []byte) {
	end := skipLetters(request, 0)
	if end == 0 || peek(request, end) != ' ' {
		return []byte("-"), nil
	}
	return request[:end], request[end+1 : skipToken(request, end+1)]
}

// withoutOrigin returns the path of a URL.
func withoutOrigin(url []byte) []byte {
	scheme := skipLetters(url, 0)
	if !has(url, scheme, "://") {
		return url
	}
	rest := url[scheme+len("://"):]
	return rest[max(bytes.IndexByte(rest, '/'), 0):]
}

// request makes an access record. Its message leaves out what differs between clients.
// A 502 or a 503 says that the service is gone, which is one problem on however many routes.
// The line casts no vote: a server's requests say nothing of whether its other lines have levels.
func (p *Parser) request(method, path, status []byte) {
	p.rec.Level, p.rec.Headed, p.line.settled = Routine, true, true
	if peek(status, 0) == '5' {
		p.rec.Level = Error
	}
	start := len(p.scratch)
	switch string(status) {
	case "502":
		p.scratch = append(p.scratch, "requests were answered with status 502 Bad Gateway"...)
	case "503":
		p.scratch = append(p.scratch, "requests were answered with status 503 Service Unavailable"...)
	default:
		path, _, _ = bytes.Cut(path, []byte("?"))
		if p.scratch = append(append(p.scratch, method...), ' '); len(path) > 0 {
			p.scratch = append(append(p.scratch, path...), ' ')
		}
		p.scratch = append(p.scratch, status...)
	}
	p.rec.Message = p.scratch[start:]
}
