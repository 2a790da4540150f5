package record

import "bytes"

// maxAccessPrefix is how far into an access line its request may start.
const maxAccessPrefix = 256

// access reads the common and combined formats and their relatives: a client, a time in brackets, a quoted request and
// a status. The time may come first or be missing if the request is plainly HTTP.
func (p *Parser) access(text []byte) bool {
	quote := bytes.IndexByte(text[:min(len(text), maxAccessPrefix)], '"')
	if quote < 2 || text[quote-1] != ' ' {
		return false
	}
	end, _ := stringEnd(text, quote+1)
	if peek(text, end+1) != ' ' || !isStatus(text, end+2) {
		return false
	}
	var at stamp
	if open := bytes.LastIndexByte(text[:quote], '['); open >= 0 {
		p.Dates.scan(text[open+1:], p.line.depth, &at)
	}
	request := text[quote+1 : end]
	if at.size == 0 && !bytes.Contains(request, []byte(" HTTP/")) {
		return false
	}
	p.setKind(accessFormat)
	p.setTime(&at)
	method, path := splitRequest(request)
	p.request(method, path, text[end+2:end+5])
	return true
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

// request makes an access record. Its message leaves out what differs between clients.
// A 502 or a 503 says that the service is gone, which is one problem on however many routes.
func (p *Parser) request(method, path, status []byte) {
	if p.setLevel(Routine); status[0] == '5' {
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
