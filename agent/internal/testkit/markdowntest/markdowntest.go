// Package markdowntest helps tests check that watched text stays inert in Markdown.
package markdowntest

import (
	"bytes"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Hostile holds pieces of text that Markdown or a forge gives a meaning to.
var Hostile = []string{
	" ", " ", "\n", "`", "``", "```", "\n```\n", "~~~", `\`, "word", "1.", "1)", "-", "--", "# ", "> ", "|", "*", "_", "(", ")", ".", ":", "!",
	"[a](http://evil.test)", "![a](//evil.test)", "<img src=evil>", "<!--", "www.evil.test", "http://evil.test", "@evil", "#12", "GH-12", "&#64;evil",
}

// Parse parses Markdown as a forge would, and returns its nodes but for text and code spans, and the text outside code.
func Parse(markdown string) (nodes []string, prose string) {
	source := []byte(markdown)
	var outside bytes.Buffer
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := n.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			outside.Write(node.Value(source))
		default:
			if entering {
				nodes = append(nodes, n.Kind().String())
			}
		}
		return ast.WalkContinue, nil
	})
	return nodes, outside.String()
}
