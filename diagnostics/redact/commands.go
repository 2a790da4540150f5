package redact

import (
	"maps"
	"slices"
	"strings"
)

// command is a program, a subcommand or a protocol's verb that takes credentials among its arguments. Any argument that
// looks like a secret is masked, and so is what these fields point at, whatever it looks like.
type command struct {
	name string
	// flags take a secret, and pairs take user:password. The value is the next argument, or is glued on.
	flags, pairs string
	// glued are flags whose value can only be glued on.
	glued string
	// positional is set if a secret may come with no flag, so that any odd word is masked.
	positional bool
	// verbs are the first arguments that make a command positional.
	verbs string
	// piped is set for a command whose arguments are secret only if it feeds one that wants a secret.
	piped bool
}

//nolint:misspell // Mosquitto is a program.
var commands = commandsByName([]command{
	{name: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlpump mysqlsh mariadb mariadb-dump mariadb-admin mydumper", glued: "-p"},
	{name: "7z 7za 7zz 7zr unrar", glued: "-p -hp"},
	{name: "login sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh couchbase-cli cypher-shell", flags: "-p"},
	{name: "beeline rabbitmqadmin useradd usermod rdesktop", flags: "-p"},
	{name: "sqlcmd bcp osql isql unzip zip mosquitto_pub mosquitto_sub ipmitool", flags: "-P"},
	{name: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", flags: "-w"},
	{name: "ldappasswd slappasswd", flags: "-w -s -a"},
	{name: "redis-cli valkey-cli keydb-cli redis-benchmark", flags: "-a"},
	{name: "snmpwalk snmpget snmpset snmpbulkwalk", flags: "-c -A -X"},
	{name: "ssh-keygen", flags: "-N -P"},
	{name: "openssl", flags: "-k -K"},
	{name: "add-generic-password add-internet-password unlock-keychain create-keychain", flags: "-w -p"},
	{name: "curl", pairs: "-u -U --user --proxy-user -E --cert"},
	{name: "http https httpie", pairs: "-a --auth"},
	{name: "smbclient smbget smbmap rpcclient lftp etcdctl", pairs: "-U -u --user"},
	{name: "htpasswd rabbitmqctl add_user change_password mosquitto_passwd wpa_passphrase vncpasswd", positional: true},
	{name: "sqlplus expdp impdp sqlldr rman LOGIN AUTH HELLO ConvertTo-SecureString authtoken add-authtoken unseal", positional: true},
	{name: "psql pg_dump wget keytool jarsigner gpg kinit nmcli xfreerdp influx clickhouse-client cmdkey psexec"},
	{name: "net", verbs: "use user"},
	{name: "mc", verbs: "alias"},
	{name: "vault sudo SETUSER"},
	{name: "echo printf", piped: true},
})

// commandNames spares most words a look-up in commands.
var commandNames = setOf(strings.ToLower(strings.Join(slices.Collect(maps.Keys(commands)), " ")))

func commandsByName(rows []command) map[string]*command {
	byName := map[string]*command{}
	for _, row := range rows {
		for name := range strings.FieldsSeq(row.name) {
			c := row
			c.name = name
			byName[name] = &c
		}
	}
	return byName
}

// maxArguments is how many of a command's arguments are read, and maxCommand how many bytes.
const maxArguments, maxCommand = 24, 1024

// arguments masks the secrets among the arguments of a command, which start at i.
func (sc *scanner) arguments(c *command, i int) {
	s := sc.s[:min(len(sc.s), i+maxCommand)]
	var room [maxArguments]piece
	args, end := splitArguments(s, i, room[:0])
	if c.piped && !feedsSecret(s[end:]) {
		return
	}
	positional := c.positional || len(args) > 0 && inList(c.verbs, s[args[0].start:args[0].end])
	flag, message := "", false
	for _, arg := range args {
		if arg.end == len(s) {
			arg.end = skip(sc.s, arg.end, runChar)
		}
		text := sc.s[arg.start:arg.end]
		switch {
		case placeholder(text) || strings.Contains(text, slot):
		case c.piped && (arg.quoted || text[0] != '-'):
			sc.markCredential(arg.start, arg.end)
		case text[0] == '-':
			sc.gluedFlag(c, arg)
		case inList(c.flags, flag):
			sc.mark(arg.start, arg.end, maskSecret)
		case inList(c.pairs, flag):
			sc.credentialPair(arg.start, arg.end)
		case publicFlags.has(strings.TrimLeft(flag, "-")) || strings.Contains(text, " ") || text[0] == '{':
		default:
			sc.argument(c, arg, positional, positional && !message && flag == "")
		}
		message = message || cause(strings.TrimSuffix(text, ":")) && c.verbs == ""
		if flag = ""; at(text, 0) == '-' {
			flag = text
		}
	}
}

// publicFlags take a user, a host, a database or a file.
var publicFlags = setOf("u user username h host server d database dbname o output f file n name alias tenant region")

// argument masks one that no flag speaks for, if it looks like a secret. Where one is due, it need only be no word.
func (sc *scanner) argument(c *command, arg piece, positional, due bool) {
	w := sc.s[arg.start:arg.end]
	due = due || c.name == "SETUSER" && w[0] == '>'
	if key := skip(w, 0, dotted|slash); at(w, key) == '=' && is(at(w, key+1), alnum) || key == 0 && w[0] == '>' || strings.HasPrefix(w, "/p:") {
		if publicFlags.has(w[:key]) || idLabels.has(lastWord(w[:key])) {
			return
		}
		arg.start += key + 1
		w = w[key+1:]
	}
	if positional {
		w, _, _ = strings.Cut(w, "@") // scott/tiger@db
		if _, _, ok := cutUser(w); ok {
			sc.markCredential(arg.start, arg.start+len(w))
			return
		}
	}
	// A verb such as "login" is also a word of messages, which go on with "for" or "as".
	before := nameBefore(sc.s, skipBack(sc.s, arg.start, blank|quote))
	prose := labelWords.has(before) && !positional && c.name != "login"
	w = strings.TrimRight(sc.s[arg.start:arg.end], ".:,")
	_, password, _ := cutUser(w)
	due = due && !labelWords.has(before) && !all(w, digit) && couldBePassword(w) || before == "login" && couldBePassword(password)
	if due || !prose && likelySecret(w, passwordName, positional && !all(w, digit)) {
		sc.markCredential(arg.start, arg.start+len(w))
	}
}

// gluedFlag masks the value in an argument such as -pVALUE or --user=NAME:VALUE.
func (sc *scanner) gluedFlag(c *command, arg piece) {
	text := sc.s[arg.start:arg.end]
	for i, list := range [...]string{c.pairs, c.glued, c.flags} {
		for flag := range strings.FieldsSeq(list) {
			value, ok := strings.CutPrefix(text, flag)
			if value = strings.TrimLeft(value, `='"`); !ok || value == "" || placeholder(value) {
				continue
			}
			start, end := arg.end-len(value), arg.end-len(value)+len(strings.TrimRight(value, `'"`))
			if i == 0 {
				sc.credentialPair(start, end)
			} else if i == 1 || oddsOf(value) != plainWord { // -pass is no -p with a value
				sc.mark(start, end, maskSecret)
			}
		}
	}
}

// credentialPair masks the second half of user:password or user%password, and a key that stands for the user.
func (sc *scanner) credentialPair(start, end int) {
	s := sc.s[:end]
	split := start + maskLen(s[start:])
	for split < end && strings.IndexByte(":%,", s[split]) < 0 {
		split++
	}
	if random(s[start:split]) {
		sc.mark(start, split, maskSecret)
	}
	if split < end && !placeholder(s[split+1:]) {
		sc.mark(split+1, end, maskSecret)
	}
}

func inList(list, flag string) bool {
	return flag != "" && slices.Contains(strings.Fields(list), flag)
}

// feedsSecret reports whether rest is a pipe into a command that reads a secret.
func feedsSecret(rest string) bool {
	if at(rest, 0) != '|' || at(rest, 1) == '|' {
		return false
	}
	next := rest[1:]
	if end := strings.IndexAny(next, "\n;|&\"\\"); end >= 0 {
		next = next[:end]
	}
	return slices.ContainsFunc([]string{"passw", "passphrase", "login", "sudo -S", "secret ", "kinit", "cryptsetup", "token"},
		func(sign string) bool { return strings.Contains(next, sign) }) && !strings.Contains(next, "grep")
}

// splitArguments appends the arguments from i on, as a shell or a printed list gives them, and returns where they end.
func splitArguments(s string, i int, args []piece) ([]piece, int) {
	if closer := skipBackslashes(s, i); is(at(s, closer), quote) {
		i = closer + 1 // The command's name was quoted.
	}
	for len(args) < cap(args) {
		for is(at(s, i), blank) || at(s, i) == ',' {
			i++
		}
		open := skipBackslashes(s, i)
		c := at(s, open)
		if open-i >= 2 && is(c, letter) { // a Windows share, or an escaped line that ends in a backslash
			i = open + (open-i)%2
			continue
		}
		if strings.IndexByte("\n;|&])}:", c) >= 0 || open > i && !is(c, quote) {
			break
		}
		arg := piece{start: i, end: shellWordEnd(s, i)}
		if is(c, quote) {
			arg = piece{open + 1, quotedEnd(s, open+1, open-i), true}
			if at(s, arg.end) == '\n' {
				break // The quote closes a string that the command was in.
			}
			i = skipBackslashes(s, arg.end) + 1
		} else {
			i = max(arg.end, i+1)
		}
		if arg.start < arg.end {
			args = append(args, arg)
		}
	}
	return args, min(i, len(s))
}

// shellWordEnd returns the end of an argument that does not open with a quote.
func shellWordEnd(s string, i int) int {
	if at(s, i) == '-' && is(at(s, i+2), quote) && is(at(s, i+3), alnum) {
		return quotedEnd(s, i+3, 0) // -p'two words'
	}
	end := bareEnd(s, i)
	if at(s, end-1) == ';' {
		end--
	}
	return end
}
