package crash

import (
	"slices"
	"strings"
)

// App says which code is the program's own although it looks like a library's.
type App struct {
	// Names are packages, modules, namespaces and folders.
	Names []string
	// Holds, unless it is nil, reports whether the program's repository has a frame's file.
	Holds func(function, file string) bool
}

func (a *App) owns(function, file string) bool {
	path := "/" + strings.ReplaceAll(file, `\`, "/")
	named := func(name string) bool {
		name = strings.Trim(strings.ReplaceAll(name, `\`, "/"), "/.:")
		rest, starts := strings.CutPrefix(strings.ReplaceAll(function, `\`, "/"), name)
		return starts && hasPrefix(rest, ".", ":", "/", "#") || hasFolder(path, name)
	}
	return slices.ContainsFunc(a.Names, named) || a.Holds != nil && a.Holds(function, file)
}

// installFolders hold packages. What stands above one does not count: in "/srv/shop/venv/lib/python3.12/site-packages/
// flask/app.py", flask is no part of shop.
var installFolders = []string{"/site-packages/", "/dist-packages/", "/node_modules/", "/vendor/", "/gems/", "/pkg/mod/", "/registry/src/", "/deps/", "/checkouts/"}

// hasFolder reports whether a path leads through the folders of a name, which may have a version after it.
func hasFolder(path, name string) bool {
	from := 0
	for _, folder := range installFolders {
		if at := strings.LastIndex(path, folder); at >= 0 && !strings.Contains("/"+name+"/", folder) {
			from = max(from, at+len(folder)-1)
		}
	}
	for rest, found := path[from:], true; found; {
		_, rest, found = strings.Cut(rest, "/"+name)
		if hasPrefix(rest, "/", "@v") || rest == ".py" || len(rest) > 1 && rest[0] == '-' && isDigit(rest[1]) {
			return true
		}
	}
	return false
}

// isPseudoFile reports whether a frame's file is none that could be opened: "<stdin>", "[eval]", or one of Node's own
// modules as it named them before version 15.
func isPseudoFile(file string) bool {
	module, isScript := strings.CutSuffix(file, ".js")
	return strings.HasPrefix(file, "<") && strings.HasSuffix(file, ">") || hasPrefix(file, "[eval]", "[stdin]", "evalmachine.", "REPL") ||
		isScript && !strings.ContainsAny(file, `/\`) && (hasPrefix(module, "_") || slices.Contains(nodeModules, module))
}

var nodeModules = strings.Fields(`assert async_hooks bootstrap_node buffer child_process cluster crypto dgram dns domain events
	fs http https module net node os path querystring readline repl stream string_decoder timers tls url util vm zlib`)
