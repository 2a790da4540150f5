package config

import (
	"encoding"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// A key's field may have these tags beside toml:
//
//	default:"10m"     the value when the file has none
//	min:"0" max:"10"  the limits of a whole number; min may stand alone
//	oneof:"a b c"     the words that it may be
//	syntax:"glob"     each item of a list is a glob; or, with "regexp", a regular expression
//	path:"file"       "~" is expanded, and a relative path starts from the config file's folder
//	path:"anywhere"   the same, but a relative glob gains a leading "**/" unless it starts with "./" or "../"

// Default returns the config that an empty file gives.
func Default() Config { return defaults() }

var defaults = sync.OnceValue(func() Config {
	var c Config
	c.fillDefaults(func(string) bool { return true })
	return c
})

// fillDefaults gives some keys their default values.
func (c *Config) fillDefaults(wanted func(key string) bool) {
	eachKey(c, func(key string, tag reflect.StructTag, value reflect.Value) {
		if text, ok := tag.Lookup("default"); ok && wanted(key) {
			if err := setFromText(value, text); err != nil {
				panic(fmt.Sprintf("config: the default of %s: %v", key, err))
			}
		}
	})
}

func setFromText(value reflect.Value, text string) error {
	if field, ok := value.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return field.UnmarshalText([]byte(text))
	}
	if value.Kind() == reflect.String {
		value.SetString(text)
		return nil
	}
	_, err := fmt.Sscan(text, value.Addr().Interface())
	return err
}

// eachKey visits every key of a config with its settable value. A key of a repeated table is named like "log[2].match".
func eachKey(c *Config, visit func(key string, tag reflect.StructTag, value reflect.Value)) {
	var walk func(prefix string, section reflect.Value)
	walk = func(prefix string, section reflect.Value) {
		for field, value := range section.Fields() {
			key := prefix + field.Tag.Get("toml")
			switch {
			case !isKey(field):
			case isSection(field.Type):
				walk(key+".", value)
			case isTables(field.Type):
				for i := range value.Len() {
					walk(entry(key, i), value.Index(i))
				}
			default:
				visit(key, field.Tag, value)
			}
		}
	}
	walk("", reflect.ValueOf(c).Elem())
}

// checkTags checks a key's value against its min, max, oneof and syntax tags.
func (l *checklist) checkTags(key string, tag reflect.StructTag, value reflect.Value) {
	switch {
	case tag.Get("max") != "":
		least, most := limit(tag, "min"), limit(tag, "max")
		l.require(least <= value.Int() && value.Int() <= most, key, "%d is not from %d to %d", value.Int(), least, most)
	case tag.Get("min") != "":
		l.atLeast(key, value.Int(), limit(tag, "min"))
	case tag.Get("oneof") != "":
		l.oneOf(key, value.String(), strings.Fields(tag.Get("oneof")))
	case tag.Get("syntax") == "glob":
		l.globs(key, value.Interface().([]string))
	case tag.Get("syntax") == "regexp":
		l.patterns(key, value.Interface().([]string))
	}
}

// limit returns the number in a min or max tag. A bad one is a bug that every load of a config meets.
func limit(tag reflect.StructTag, name string) int64 {
	n, err := strconv.ParseInt(tag.Get(name), 10, 64)
	if err != nil {
		panic(fmt.Sprintf("config: the tag %s: %v", tag, err))
	}
	return n
}

// minimum returns the min tag of a section's field.
func minimum[Section any](field string) int64 {
	f, _ := reflect.TypeFor[Section]().FieldByName(field)
	return limit(f.Tag, "min")
}
