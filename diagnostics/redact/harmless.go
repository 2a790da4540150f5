package redact

import "strings"

var (
	pinNames = setOf("pin cvv cvc")
	// noValue are words that say there is no secret here, or give its type.
	noValue = setOf(`true false null nil none undefined unset empty yes no on off redacted hidden masked string str int
		bool boolean number bytes any optional required include omit same-origin`)
)

// harmless reports whether a value cannot be the secret that its name promises.
func (f form) harmless(value string) bool {
	const longestCount = 9
	if f.secrecy != passwordName && len(value) <= longestCount && all(value, digit|dot|dash) {
		return true
	}
	if ownID(value) || strings.EqualFold(f.name, "pass") && len(value) <= 3 && all(value, digit) {
		return true // a session to resume, or a count of tests
	}
	if pinNames.has(lastWord(f.name)) {
		return len(value) < 3 || !all(value, digit) // The pin of a chip or of a version is no secret.
	}
	folder := at(value, 0) == '/' || at(value, 0) == '~' || at(value, 1) == ':'
	return placeholder(value) || folder && (strings.EqualFold(f.name, "pwd") || f.name == "OLDPWD")
}

// placeholder reports whether a value is empty, is hidden already, or refers to a variable.
func placeholder(value string) bool {
	value = strings.TrimSuffix(value, ellipsis)
	if strings.Trim(value, "*.-?") == "" || noValue.has(strings.Trim(value, "<>[]()")) {
		return true
	}
	name := strings.Trim(value[1:], "{}()")
	switch {
	case value[0] == '%':
		return len(value) == 2 && is(value[1], lower)
	case value[0] == '$' && len(value) <= len("$99") && all(name, digit):
		return true // a parameter of an SQL statement
	case value[0] == '{' || strings.HasPrefix(value, "${") || strings.HasPrefix(value, "$("):
		return all(name, word|dot|blank) && !random(name)
	}
	return value[0] == '$' && all(name, upper|underscore|digit) && !is(at(name, 0), digit)
}

// code reports whether source code that fetches a value starts at i: a call, an index, or a field of the same name.
func (f form) code(s string, i int) bool {
	end := skip(s, i, letter|underscore|dot)
	name := s[i:end]
	if c := at(s, end); (c == '(' || c == '[') && maskLen(s[end:]) == 0 {
		return name != "" && (at(s, i-1) == ' ' || !random(name))
	}
	return is(at(s, i-1), blank) && strings.Contains(name, ".") && !is(at(s, end), runChar) &&
		strings.EqualFold(lastWord(name), lastWord(f.name))
}
