// Typecheck checks the module's packages, without their tests and without cgo, for each OS/ARCH in its arguments. Of
// the dependencies it reads only the declarations, which takes a fraction of the time that compiling them does.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	for _, target := range os.Args[1:] {
		fmt.Println("checking", target)
		if err := check(target); err != nil {
			log.Fatalf("%s: %v", target, err)
		}
	}
}

// listedPackage is what go list says of a package.
type listedPackage struct {
	ImportPath string
	Dir        string
	GoFiles    []string
	ImportMap  map[string]string
	DepOnly    bool
}

func check(target string) error {
	system, processor, _ := strings.Cut(target, "/")
	list := exec.Command("go", "list", "-pgo=off", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,DepOnly", "./...")
	list.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
	list.Stderr = os.Stderr
	listing, err := list.Output()
	if err != nil {
		return fmt.Errorf("go list: %w", err)
	}

	positions := token.NewFileSet()
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	// A package is listed after all that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var pkg listedPackage
		if err := decoder.Decode(&pkg); err != nil {
			return err
		}
		if pkg.ImportPath == "unsafe" {
			continue
		}
		var files []*ast.File
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(positions, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			files = append(files, file)
		}
		config := types.Config{
			Importer:         importer{checked, pkg.ImportMap},
			Sizes:            types.SizesFor("gc", processor),
			IgnoreFuncBodies: pkg.DepOnly,
		}
		checked[pkg.ImportPath], err = config.Check(pkg.ImportPath, positions, files, nil)
		if err != nil {
			return err
		}
	}
	return nil
}

// importer finds the packages that have been checked. Its renamed imports are the standard library's vendored ones.
type importer struct {
	checked map[string]*types.Package
	renamed map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if renamed, ok := i.renamed[path]; ok {
		path = renamed
	}
	if pkg, ok := i.checked[path]; ok {
		return pkg, nil
	}
	return nil, fmt.Errorf("go list did not list %s", path)
}
