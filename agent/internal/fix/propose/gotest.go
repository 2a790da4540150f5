package propose

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// renamed ends the name of a Go test that its package had already.
const renamed = "Regression"

var (
	goPackageClause = lazy.MustCompile(`(?m)^package (\w+)`)
	// usualImports are the standard packages that a test's imports are put right for. Any other is left as written.
	usualImports = []string{
		"bytes", "context", "encoding/json", "errors", "fmt", "io", "log", "math", "net/http", "net/http/httptest", "os",
		"path/filepath", "reflect", "slices", "strconv", "strings", "sync", "testing", "time",
	}
)

func goPackageOf(text string) string {
	if match := goPackageClause.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// mendGoTest puts a test beside the file that was fixed, and mends what would only keep it from building: its package
// clause, its standard imports, a name that is taken, and its layout.
func (j *job) mendGoTest(text, fixed string) (name, mended string, err error) {
	beside := j.plan.source
	if other, ok := j.tree.HandWritten(fixed); ok && dialectOf(fixed) == goTests && !j.isOfPlannedPackage(text, other) {
		beside = fixed
	}
	name = j.tree.planTest(beside, j.Finding.ID).path
	source, _ := j.tree.HandWritten(beside)
	pkg := goPackageOf(source)
	if goPackageOf(text) == "" {
		text = "package " + pkg + "\n\n" + text
	}
	set := token.NewFileSet()
	file, err := parser.ParseFile(set, "test", text, parser.ParseComments)
	if err != nil {
		return "", "", &change.Refusal{Reason: `"test" is not a valid Go file: ` + j.quoted(err.Error()).String()}
	}
	if file.Name.Name != pkg+"_test" || !slices.Contains(qualifiers(file), pkg) {
		file.Name.Name = pkg
	}
	j.renameTaken(file, path.Dir(name))
	mendImports(set, file)
	var out bytes.Buffer
	if err := format.Node(&out, set, file); err != nil {
		return "", "", err
	}
	// Once more from text, since a changed tree keeps the old positions.
	laidOut, err := format.Source(out.Bytes())
	return name, string(laidOut), err
}

// isOfPlannedPackage reports whether a test says that it is of the planned package, and not of the fixed file's.
func (j *job) isOfPlannedPackage(test, fixed string) bool {
	planned, _ := j.tree.HandWritten(j.plan.source)
	pkg := strings.TrimSuffix(goPackageOf(test), "_test")
	return pkg == goPackageOf(planned) && pkg != goPackageOf(fixed)
}

func (j *job) renameTaken(file *ast.File, dir string) {
	var siblings strings.Builder
	for _, name := range j.tree.Tests {
		if path.Dir(name) == dir {
			text, _ := change.Read(j.Base, name)
			siblings.WriteString(text)
		}
	}
	for _, edit := range j.Beside {
		if path.Dir(edit.Path) == dir {
			siblings.WriteString(edit.Replace)
		}
	}
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		for ok && strings.HasPrefix(fn.Name.Name, "Test") && fn.Name.Name != "TestMain" && strings.Contains(siblings.String(), "func "+fn.Name.Name+"(") {
			fn.Name.Name += renamed
		}
	}
}

// qualifiers returns the names that stand before a dot and that the file does not declare.
func qualifiers(file *ast.File) []string {
	var names []string
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok && id.Obj == nil {
				names = append(names, id.Name)
			}
		}
		return true
	})
	return names
}

func mendImports(set *token.FileSet, file *ast.File) {
	used := qualifiers(file)
	for _, std := range usualImports {
		name := path.Base(std)
		provided := slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
			return spec.Name != nil && spec.Name.Name == name || path.Base(strings.Trim(spec.Path.Value, `"`)) == name
		})
		if !slices.Contains(used, name) {
			astutil.DeleteImport(set, file, std)
		} else if !provided {
			astutil.AddImport(set, file, std)
		}
	}
}
