package template

import "strings"

// role is what a word says about itself or about what follows it.
type role uint32

const (
	ordinary  role = 1 << iota // part of a sentence, so never a name
	unit                       // part of the number before it
	calendar                   // part of a date, if capitalised
	constant                   // a value in itself
	technical                  // a word, although it has a digit
	identity                   // is followed by who or where, which does not change the problem
	subject                    // is followed by what is missing or broken, which does
	telling                    // as a key, has a value that says what happened
	coded                      // is followed by an error number
	exits                      // makes a "code" or "status" after it an error number
	status                     // may be followed by an HTTP status
	routed                     // may be followed by a route
	addressed                  // may be followed by a host and a port
	thread                     // names a thread
	naming                     // passes on what the word before it announces, as in "module named"
	nullable                   // makes a word of the "null" before it

	// The rest only tell names from ids, and change no template.
	personal    // is followed by a person, a client or an id
	errorNumber // is followed by a number that says what failed
	serving     // may be followed by a server's port
)

// shaping holds the roles that bear on a template.
const shaping = personal - 1

var roleWords = map[role]string{
	ordinary: `a an the and or but not no nor if then than so as at by for from in into of off on onto out over to up down
		with within without after before during until while when since about via per is are was were be been has have had
		do does did can cannot can't could couldn't will won't would should must may isn't doesn't didn't don't it its
		this that these all any some none each both more less too very only already still again now yet just never
		new old first last next other same such unknown invalid valid illegal bad good wrong ok okay unable able
		available unavailable reachable unreachable ready busy idle full empty open close start stop begin end done
		finish init exit quit halt pause resume restart reload retry reset abort cancel kill fail fails failure success
		successful error errors warn warning info debug notice alert fatal critical severe panic normal timeout found lost
		broken gone dead alive active inactive online offline enable disable high low slow fast large small long short
		stale corrupt duplicate forbidden mismatch conflict overflow underflow read write written send sent receive get
		got set put add remove create delete update insert select load save store fetch parse decode encode connect
		disconnect accept listen bind lock unlock mount unmount sync flush commit rollback login logout logon logoff
		run ran made left shut shutdown startup input output inbound outbound local remote internal external primary
		secondary minimum maximum min max upper lower request response reply connection session socket file directory
		disk memory cache database table index config configuration setting settings profile account data record
		name id key token password permission permissions access authentication authorization certificate address port
		network process thread task job queue message header body query transaction limit quota size time state status
		type version value list count lookup agent space mode interface device driver link side policy timer`,
	unit: `b kb mb gb tb pb kib mib gib tib k m g byte bytes bit bits kbps mbps gbps hz khz mhz ghz ns us µs ms s sec secs
		msec usec second seconds millisecond milliseconds min mins minute minutes h hour hours day days
		am pm utc gmt z est edt cst cdt mst mdt pst pdt cet cest bst ist jst`,
	calendar: `mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday jan feb mar apr may jun
		jul aug sep oct nov dec january february march april june july august september october november december`,
	constant:  `true false null nil nan localhost ssh2`,
	technical: `utf8 utf-8 utf16 utf-16 base64 md5 sha1 sha256 sha512 x509 ipv4 ipv6 http2 oauth2 s3 ec2 k8s sqlite3 int32 int64 float64`,
	identity:  `user username uname host hostname rhost tenant customer owner`,
	subject:   `table relation column constraint module function procedure attribute variable symbol`,
	telling: `err error errors exception reason cause msg message detail details op operation event action code status result
		kind method component service`,
	coded:     `errno sqlstate signal`,
	exits:     `exit exited exits`,
	status:    `status code statuscode status_code http_status http returned responded response error`,
	routed:    `get head post put patch delete options route path url uri endpoint on for`,
	addressed: `to from at on via tcp udp server proxy`,
	thread:    `main mainthread`,
	naming:    `named called`,
	nullable:  `value values pointer reference`,

	personal: `user username uname ruser login account tenant customer owner client rhost id uid pid tid
		session token trace span txn ref referer referrer agent thread tty email recipient sender`,
	errorNumber: `errno error err code status rc result sqlstate errcode errorcode error_code exit_code exitcode`,
	serving:     `port`,
}

// vocabulary is an open-addressed table by word hash, because a map is too slow to ask about every word.
var vocabulary = func() *[4096]entry {
	table := new([4096]entry)
	for r, words := range roleWords {
		for text := range strings.FieldsSeq(words) {
			hash := scan([]byte(text), 0).hash
			i := place(hash)
			for table[i].role != 0 && table[i].hash != hash {
				i = (i + 1) % uint32(len(table))
			}
			table[i] = entry{hash, table[i].role | r}
		}
	}
	return table
}()

type entry struct {
	hash uint32
	role role
}

func place(hash uint32) uint32 { return hash * 0x9E3779B1 >> 20 }

func roleOf(hash uint32) role {
	for i := place(hash); ; i = (i + 1) % uint32(len(vocabulary)) {
		if e := vocabulary[i]; e.hash == hash || e.role == 0 {
			return e.role
		}
	}
}

// endsWith compares in any letter case. The suffix is in lower case.
func endsWith(text []byte, suffix string) bool {
	if len(text) < len(suffix) {
		return false
	}
	for i := 1; i <= len(suffix); i++ {
		if text[len(text)-i]|0x20 != suffix[len(suffix)-i] {
			return false
		}
	}
	return true
}

// saysWhatHappened recognises by its ending a verb's form, such as "refused", or an error's name, such as "KeyError".
func saysWhatHappened(text []byte) bool {
	if len(text) < len("closed") {
		return false
	}
	switch text[len(text)-1] | 0x20 {
	case 'd':
		return endsWith(text, "ed") || endsWith(text, "found")
	case 'g':
		return endsWith(text, "ing") || endsWith(text, "msg")
	case 'r':
		return endsWith(text, "error") || endsWith(text, "err")
	case 'n':
		return endsWith(text, "tion") || endsWith(text, "reason")
	case 'e':
		return endsWith(text, "failure") || endsWith(text, "able") || endsWith(text, "message")
	case 't':
		return endsWith(text, "timeout") || endsWith(text, "fault") && !endsWith(text, "default")
	}
	return false
}
