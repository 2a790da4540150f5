package locate

import (
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// language says how one language's definitions look. Each pattern is held against one line, and captures the name in
// whichever group matches. One that is nil matches nothing.
type language struct {
	extensions string
	// member is a function with no keyword. It counts only directly inside a type or a value, since a call looks alike.
	function, member, class, value *lazy.Regexp
	// quotes are the marks round a string of several lines, whose indentation says nothing.
	quotes []string
}

const (
	scriptModifiers = `(?:(?:export|default|declare|abstract|public|private|protected|static|readonly|override|async|const|let|var|get|set)\s+)*`
	classModifiers  = `(?:(?:@\w+|public|private|protected|internal|static|final|abstract|sealed|open|data|case|partial|inner|enum|` +
		`override|suspend|inline|operator|typedef)\s+)*`
	rustModifiers = `(?:(?:pub(?:\([^)]*\))?|async|unsafe|const|default|extern(?: "\w+")?)\s+)*`
)

var (
	python = &language{
		extensions: ".py",
		function:   lazy.MustCompile(`^\s*(?:async )?def (\w+)`),
		class:      lazy.MustCompile(`^\s*class (\w+)`),
		value:      lazy.MustCompile(`^(\w+)(?::[^=]+)? *=[^=]`),
		quotes:     []string{`"""`, `'''`},
	}
	golang = &language{
		extensions: ".go",
		function:   lazy.MustCompile(`^func (?:\([^)]*\) )?(\w+)`),
		class:      lazy.MustCompile(`^type (\w+)|^\t(\w+) +(?:struct|interface) \{`),
		value:      lazy.MustCompile(`^(?:var|const) (\w+)|^\t(\w+) += `),
		quotes:     []string{"`"},
	}
	script = &language{
		extensions: ".js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte",
		function: lazy.MustCompile(`^\s*` + scriptModifiers + `(?:function\b[\s*]*([\w$]+)|` +
			`(?:[\w$]+\.)*([\w$]+)\s*(?:(?::[^=]+)?=|:)\s*(?:async\s*)?(?:function\b|(?:<[^>]*>)?\(.*\).*=>|[\w$]+\s*=>|\($)|` +
			`(?:it|test)\(['"](.+?)['"],)|^.*\bfunction\b[\s*]*([\w$]+)\s*\(`),
		member: lazy.MustCompile(`^\s+` + scriptModifiers + `[*#]?([\w$]+)\s*(?:<.*>)?\((?:.*\{|.*\})?\s*$`),
		class:  lazy.MustCompile(`^\s*` + scriptModifiers + `(?:class|interface|enum|type) ([\w$]+)`),
		value:  lazy.MustCompile(`^(?:export )?(?:const|let|var) ([\w$]+)(?::[^=]+)? = (?:[^r]|r[^e]|re[^q])|^(?:module\.)?(exports) = \{|^export (default) \{`),
		quotes: []string{"`"},
	}
	jvm = &language{
		extensions: ".java .kt .scala .groovy",
		function: lazy.MustCompile(`^\s*` + classModifiers + `(?:fun|def) (?:<.*?> )?(?:[\w<>]+\.)?(\w+)|` +
			`^\s*(?:public|private|protected)\s[^=(]*?(\w+)\s*\(`),
		member: lazy.MustCompile(`^\s+(?:[\w<>\[\],.?]+\s+)*(\w+)\s*\([^;]*$`),
		class:  lazy.MustCompile(`^\s*` + classModifiers + `(?:class|interface|enum|record|object|trait) (\w+)`),
		value:  lazy.MustCompile(`^\s*(?:\w+\s+)*(?:static final [^=(]*?|const val )(\w+)\s*=`),
		quotes: []string{`"""`},
	}
	rust = &language{
		extensions: ".rs",
		function:   lazy.MustCompile(`^\s*` + rustModifiers + `(?:fn|macro_rules!) (\w+)`),
		class:      lazy.MustCompile(`^\s*` + rustModifiers + `(?:(?:struct|enum|trait|union|type) (\w+)|mod (\w+) \{|impl(?:<.*?>)? (?:.* for )?&?(?:\w+::)*(\w+))`),
		value:      lazy.MustCompile(`^\s*` + rustModifiers + `(?:const|static) (?:mut )?(\w+):`),
	}
	// other serves for Ruby, PHP, C, C#, Swift, shell scripts and the like.
	other = &language{
		function: lazy.MustCompile(`^\s*` + classModifiers + `(?:defp?|function|func|fn|sub) (?:self\.|&)?(\w+)|` +
			`^\s*(?:public|private|protected|internal)\s[^=(]*?(\w+)\s*\(|^(?:[\w:<>]+[\s*&]+)*(?:\w+::)*(\w+)\s*\([^;]*$`),
		member: jvm.member,
		class:  lazy.MustCompile(`^\s*` + classModifiers + `(?:class|module|defmodule|struct|interface|enum|trait|record|extension) (\w+)`),
	}

	languages = []*language{python, golang, script, jvm, rust}

	// keyword matches the words that stand before a bracket and name no function.
	keyword = lazy.MustCompile(`^(if|else|elif|for|foreach|while|switch|catch|try|with|using|lock|match|synchronized|return|throw|new|super|this|` +
		`function|func|fn|def|in|not|and|or|is|let|var|const|self|cls|raise|await|async|yield|assert|lambda|typeof|None|True|False|nil|null|true|false)$`)
	// importLine matches a line that names another module.
	importLine = lazy.MustCompile(`^(?:import|from|use|pub use|using|package|extern crate|#include|require|require_relative)\b|` +
		`^(?:const|let|var) .*\brequire\(|^\} from `)
)

func languageOf(name string) *language {
	for _, l := range languages {
		if slices.Contains(strings.Fields(l.extensions), path.Ext(name)) {
			return l
		}
	}
	return other
}

// nameIn returns the name that a pattern captures in a line, or "".
func nameIn(pattern *lazy.Regexp, line string) string {
	if pattern == nil {
		return ""
	}
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	return strings.Join(match[1:], "")
}
