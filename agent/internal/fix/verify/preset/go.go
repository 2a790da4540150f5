package preset

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

func goPlan(base fs.FS) Plan {
	p := Plan{
		Lint:       []string{"go", "vet", "./..."},
		Test:       []string{"go", "test", "-json", "-count=1", "./..."},
		TestOne:    goTestOne,
		Env:        []string{"GOCACHE=" + CacheDir + "/go", "GOMODCACHE=" + DownloadsDir + "/go", "GOTOOLCHAIN=local"},
		OfflineEnv: []string{"GOPROXY=off"},
	}
	if (strings.Contains(read(base, "go.mod"), "require") || has(base, "go.work")) && !has(base, "vendor/modules.txt") {
		p.Setup = []string{"go", "mod", "download"}
	}
	return p
}

func goTestOne(names, files []string) []string {
	var packages, tests []string
	for _, file := range withExtension(files, ".go") {
		packages = append(packages, path.Dir(file))
	}
	if packages == nil {
		return nil
	}
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		tests = append(tests, regexp.QuoteMeta(top))
	}
	args := []string{"go", "test", "-json", "-count=1"}
	if tests != nil {
		args = append(args, "-run", "^("+strings.Join(tests, "|")+")$")
	}
	return append(args, asArguments(slices.Compact(packages))...)
}
