package redact

import (
	"slices"
	"strings"
)

// Path redacts the path of a file that a person is to open. It is like [Redactor.Text], but leaves users' names, which an
// agent may have made a part of a folder's name.
func (r *Redactor) Path(path string) Text {
	s := inert(path)
	return Text{apply(s, slices.DeleteFunc(r.find(s), func(sp span) bool { return sp.mask == maskUser }))}
}

// FromHome writes a path in the home folder of a user whose name is masked as one from "~".
func (t Text) FromHome() Text {
	parent, rest, found := strings.Cut(t.s, maskUser)
	if found && (parent == "/home/" || parent == "/Users/" || strings.HasSuffix(parent, `:\Users\`)) {
		return Text{maskHome + rest}
	}
	return t
}
