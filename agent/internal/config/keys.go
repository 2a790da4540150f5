package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// keyTypes holds the type of every section and key of Config, by its dotted name.
var keyTypes = fieldTypes("", reflect.TypeFor[Config]())

func fieldTypes(prefix string, section reflect.Type) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for field := range section.Fields() {
		key := prefix + field.Tag.Get("toml")
		if !isKey(field) {
			continue
		}
		types[key] = field.Type
		if isSection(field.Type) {
			maps.Copy(types, fieldTypes(key+".", field.Type))
		} else if isTables(field.Type) {
			maps.Copy(types, fieldTypes(key+".", field.Type.Elem()))
		}
	}
	return types
}

func isKey(field reflect.StructField) bool { return field.Tag.Get("toml") != "-" }

func isSection(t reflect.Type) bool {
	return t != nil && t.Kind() == reflect.Struct && t != reflect.TypeFor[Duration]()
}

// isTables reports whether t is an array of tables.
func isTables(t reflect.Type) bool {
	return t != nil && t.Kind() == reflect.Slice && isSection(t.Elem())
}

func holdsKeys(t reflect.Type) bool { return isSection(t) || isTables(t) }

// heading returns a section's name as it is written above its keys.
func heading(section string) string {
	if isTables(keyTypes[section]) {
		return "[[" + section + "]]"
	}
	return "[" + section + "]"
}

var tableIndex = lazy.MustCompile(`\[\d+\]`)

// plainKey turns "log[2].match", by which a key's line is found, into "log.match".
func plainKey(key string) string { return tableIndex.ReplaceAllString(key, "") }

// selfApproval matches the keys that someone would guess at to take the person out of the fix lane.
var selfApproval = lazy.MustCompile(`(?i)auto|require|^(fix\.)?(approve|merge)$`)

// keyChecker walks the TOML syntax tree. The decoder alone would stop at the first mistake, describe it in Go's terms,
// and keep no line for the checks that follow.
type keyChecker struct {
	parser   unstable.Parser
	lines    map[string]int
	mistakes []mistake
}

// checkKeys returns the line of each key, and the keys that are unknown or hold the wrong sort of value. It stops
// quietly at a syntax error, which is the decoder's to report.
func checkKeys(text []byte) (map[string]int, []mistake) {
	c := keyChecker{lines: map[string]int{}}
	c.parser.Reset(text)
	prefix, known, tables := "", true, map[string]int{}
	for c.parser.NextExpression() {
		node := c.parser.Expression()
		if node.Kind == unstable.KeyValue {
			if known {
				c.keyValue(prefix, node)
			}
			continue
		}
		name, line := c.name(node)
		table, section, _ := strings.Cut(name, ".")
		switch t := keyTypes[name]; {
		case node.Kind == unstable.Table && isSection(t) && isTables(keyTypes[table]):
			prefix, known = entry(table, tables[table]-1)+section+".", tables[table] > 0
			if !known {
				c.mistakes = append(c.mistakes, mistake{line: line, problem: fmt.Sprintf("[%s] must come after the %s that it belongs to", name, heading(table))})
			}
		case node.Kind == unstable.Table && isSection(t):
			prefix, known = name+".", true
		case node.Kind == unstable.ArrayTable && isTables(t):
			prefix, known = entry(name, tables[name]), true
			c.lines[strings.TrimSuffix(prefix, ".")] = line
			tables[name]++
		default:
			known = false
			sections := slices.DeleteFunc(slices.Sorted(maps.Keys(keyTypes)), func(key string) bool { return !holdsKeys(keyTypes[key]) })
			c.mistakes = append(c.mistakes, mistake{line: line, problem: fmt.Sprintf("unknown section %q; did you mean %s?", name, heading(nearest(name, sections)))})
		}
	}
	return c.lines, c.mistakes
}

func (c *keyChecker) name(node *unstable.Node) (name string, line int) {
	var parts []string
	for it := node.Key(); it.Next(); {
		parts = append(parts, string(it.Node().Data))
		line = c.parser.Shape(it.Node().Raw).Start.Line
	}
	return strings.Join(parts, "."), line
}

func (c *keyChecker) keyValue(prefix string, node *unstable.Node) {
	name, line := c.name(node)
	key, value := prefix+name, node.Value()
	c.lines[key] = line
	switch t := keyTypes[plainKey(key)]; {
	case t == nil && strings.HasPrefix(key, "fix.") && selfApproval.MatchString(name):
		c.mistakes = append(c.mistakes, mistake{line: line, problem: fmt.Sprintf("unknown key %q; no setting approves or merges a fix, as a person decides on each", name)})
	case t == nil || isTables(keyTypes[strings.Split(key, ".")[0]]) && !isTables(t): // the second is "log.match" outside a [[log]]
		c.mistakes = append(c.mistakes, mistake{line: line, problem: fmt.Sprintf("unknown key %q; did you mean %s?", name, nearestKey(plainKey(prefix), name))})
	case isSection(t) && value.Kind == unstable.InlineTable:
		for it := value.Children(); it.Next(); {
			c.keyValue(key+".", it.Node())
		}
	case isTables(t) && isListOf(unstable.InlineTable, value):
		for i, tables := 0, value.Children(); tables.Next(); i++ {
			c.lines[strings.TrimSuffix(entry(key, i), ".")] = line
			for it := tables.Node().Children(); it.Next(); {
				c.keyValue(entry(key, i), it.Node())
			}
		}
	default:
		if problem := misfit(key, t, value); problem != "" {
			c.mistakes = append(c.mistakes, mistake{key, line, problem})
		}
	}
}

func isListOf(kind unstable.Kind, value *unstable.Node) bool {
	for it := value.Children(); it.Next(); {
		if it.Node().Kind != kind {
			return false
		}
	}
	return value.Kind == unstable.Array
}

// misfit says why a value cannot be of type t, or returns "".
func misfit(key string, t reflect.Type, value *unstable.Node) string {
	want, words := unstable.Integer, "a whole number, with no quotes"
	switch {
	case holdsKeys(t):
		return fmt.Sprintf("this is a section; write %s on a line of its own, with its keys below", heading(key))
	case t == reflect.TypeFor[Duration]():
		want, words = unstable.String, `a duration with its unit, in quotes, like "90s" or "10m"`
		var d Duration
		if err := d.UnmarshalText(value.Data); err != nil && value.Kind == want {
			return err.Error()
		} else if d.Duration <= 0 && value.Kind == want {
			return `must be above zero, like "5m"`
		}
	case t == reflect.TypeFor[Temperature]() && value.Kind == unstable.String:
		return ""
	case t == reflect.TypeFor[Temperature](), t.Kind() == reflect.Float64:
		words = "a number, with no quotes"
		if value.Kind == unstable.Float {
			return ""
		}
	case t.Kind() == reflect.String:
		want, words = unstable.String, `text in "quotes"`
	case t.Kind() == reflect.Pointer, t.Kind() == reflect.Bool:
		want, words = unstable.Bool, "true or false, with no quotes"
	case t.Kind() == reflect.Slice:
		want, words = unstable.Array, `a list of text, like ["one", "two"]`
		if !isListOf(unstable.String, value) {
			return "must be " + words
		}
	}
	if value.Kind != want {
		return "must be " + words
	}
	return ""
}

// synonyms holds likely guesses that are spelled nothing like the key.
var synonyms = map[string]string{
	"log.path": "match", "log.paths": "match", "log.glob": "match", "log.name": "match", "log.source": "match", "log.tz": "timezone",
	"log.regex": "pattern", "log.format": "pattern", "log.exclude": "ignore",
	"rule.pattern": "match", "rule.regex": "match", "rule.level": "severity", "rule.title": "name",
	"command.command": "args", "command.cmd": "args", "command.run": "args",
	"fix.repo": "repository", "fix.url": "repository", "fix.forge.token": "token_env", "fix.forge.repo": "project",
	"model.api_key": "key_env", "fix.model.api_key": "key_env", "model.deployment": "name", "model.num_ctx": "context_tokens",
	"probe.url": "http", "probe.port": "tcp", "probe.host": "tcp", "probe.address": "tcp",
}

// nearestKey describes the key that name, written in the section prefix, was most likely meant to be. It may be in
// another section.
func nearestKey(prefix, name string) string {
	if meant := synonyms[prefix+name]; meant != "" {
		return fmt.Sprintf("%q", meant)
	}
	best, bestCost := "", 0
	for _, key := range slices.Sorted(maps.Keys(keyTypes)) {
		// The keys of [fix.model] repeat those of [model], which is likelier meant.
		if holdsKeys(keyTypes[key]) || strings.HasPrefix(key, "fix.model.") && !strings.HasPrefix(prefix+name, "fix.") {
			continue
		}
		leaf := key[strings.LastIndex(key, ".")+1:]
		cost := 2 * min(distance(name, leaf), distance(name, key))
		if key != prefix+leaf {
			cost += 3 // a slip in the right section is likelier than a key in the wrong one
		}
		if best == "" || cost < bestCost || cost == bestCost && key == leaf {
			best, bestCost = key, cost
		}
	}
	switch dot := strings.LastIndex(best, "."); {
	case dot >= 0 && best[:dot+1] == prefix:
		return fmt.Sprintf("%q", best[dot+1:])
	case dot >= 0:
		return fmt.Sprintf("%q under %s", best[dot+1:], heading(best[:dot]))
	case prefix != "":
		return fmt.Sprintf("%q, above the first section", best)
	}
	return fmt.Sprintf("%q", best)
}

func nearest(word string, choices []string) string {
	return slices.MinFunc(choices, func(a, b string) int { return distance(word, a) - distance(word, b) })
}

// distance counts edits, but holds names that share a word to be close: "api_key" is near "key_env".
func distance(typed, right string) int {
	typed = strings.ToLower(typed)
	edits := levenshtein.ComputeDistance(typed, right)
	for word := range strings.SplitSeq(typed, "_") {
		if edits > 2 && slices.Contains(strings.Split(right, "_"), word) {
			return 2 + edits/4
		}
	}
	return edits
}
