package hooks

// Edits to JSON that may have comments. Each changes only the bytes of one item, and removing what was added gives back
// the text as it was.

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// item is an element of a list, or a member of an object with its name.
type item struct {
	name  string
	value *hujson.Value
	start int
}

// comma returns where the comma after the item is, if it has one.
func (i item) comma() int { return i.value.EndOffset + len(i.value.AfterExtra) }

// items returns none for what is neither a list nor an object.
func items(v *hujson.Value) (all []item) {
	switch container := v.Value.(type) {
	case *hujson.Object:
		for i := range container.Members {
			m := &container.Members[i]
			all = append(all, item{m.Name.Value.(hujson.Literal).String(), &m.Value, m.Name.StartOffset})
		}
	case *hujson.Array:
		for i := range container.Elements {
			all = append(all, item{"", &container.Elements[i], container.Elements[i].StartOffset})
		}
	}
	return all
}

// member returns an object's last value of that name, which is the one that agents obey, or nil.
func member(object *hujson.Value, name string) *hujson.Value {
	for _, it := range slices.Backward(items(object)) {
		if it.name == name {
			return it.value
		}
	}
	return nil
}

// document is a text with its syntax tree. An edit returns a new text, which must be parsed again.
type document struct {
	text []byte
	root *hujson.Value
}

func (d document) splice(from, to int, with string) []byte {
	return slices.Concat(d.text[:from], []byte(with), d.text[to:])
}

// indentAt returns the white space that begins the line at an offset.
func (d document) indentAt(offset int) string {
	line := string(d.text[bytes.LastIndexByte(d.text[:offset], '\n')+1 : offset])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// lineBreakBefore returns where the line break starts from which only white space leads to an offset, or else -1.
func (d document) lineBreakBefore(offset int) int {
	before, found := bytes.CutSuffix(bytes.TrimRight(d.text[:offset], " \t"), []byte("\n"))
	if !found {
		return -1
	}
	return len(bytes.TrimSuffix(before, []byte("\r")))
}

// add puts an item at the end of a list or object, laid out like the rest.
func (d document) add(container *hujson.Value, text string) []byte {
	newline, step := "\n", "  "
	if bytes.Contains(d.text, []byte("\r\n")) {
		newline = "\r\n"
	}
	top := items(d.root)
	if len(top) > 0 {
		step = cmp.Or(d.indentAt(top[0].start), step)
	}
	closing, indent := container.EndOffset-1, d.indentAt(container.StartOffset)
	all, lineBreak := items(container), d.lineBreakBefore(closing)
	oneLine := len(top) > 0 && !bytes.Contains(d.text[d.root.StartOffset:d.root.EndOffset], []byte("\n"))
	switch {
	case len(all) == 0 && oneLine:
		return d.splice(closing, closing, text)
	case len(all) == 0 && lineBreak < 0:
		return d.splice(closing, closing, newline+indent+step+text+newline+indent)
	case len(all) == 0:
		return d.splice(lineBreak, lineBreak, newline+indent+step+text)
	}
	last := all[len(all)-1]
	end := last.value.EndOffset
	switch line := newline + d.indentAt(last.start) + text; {
	case lineBreak < 0:
		return d.splice(end, end, ", "+text)
	case d.text[last.comma()] == ',':
		return d.splice(lineBreak, lineBreak, line+",")
	default: // a comment after the last item stays with it
		return d.splice(end, lineBreak, ","+string(d.text[end:lineBreak])+line)
	}
}

// remove takes an item out of a list or object, with its comma, and with its line if it is alone there.
func (d document) remove(container *hujson.Value, index int) []byte {
	all := items(container)
	it := all[index]
	from, to := it.start, it.value.EndOffset
	hasComma := d.text[it.comma()] == ','
	kept := ""
	if hasComma {
		kept, to = string(it.value.AfterExtra), it.comma()+1
	}
	rest := bytes.TrimLeft(d.text[to:], " \t")
	switch lineBreak := d.lineBreakBefore(from); {
	case lineBreak >= 0 && kept == "" && (rest[0] == '\r' || rest[0] == '\n'):
		from = lineBreak
	case lineBreak < 0 && index > 0:
		from = len(bytes.TrimRight(d.text[:from], " \t"))
	}
	text := d.splice(from, to, kept)
	if !hasComma && index > 0 {
		text = slices.Delete(text, all[index-1].comma(), all[index-1].comma()+1)
	}
	return text
}

// hasComments reports whether there is a comment anywhere inside a value.
func hasComments(v *hujson.Value) bool {
	bare := hujson.Value{Value: v.Clone().Value}
	slashes := bytes.Count(bare.Pack(), []byte("/"))
	bare.Minimize()
	return bytes.Count(bare.Pack(), []byte("/")) != slashes
}
