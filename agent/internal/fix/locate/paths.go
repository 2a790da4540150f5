package locate

import (
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxManifests bounds the manifests that are read.
const maxManifests = 500

// installs are the folders in which package managers put code. Each pattern captures the package's name and the path
// within it. A Python path begins with its package, so it has no name apart.
var installs = []*lazy.Regexp{
	lazy.MustCompile(`^.*(?:/(?:site|dist)-packages|[./]egg)/()(.*)`),
	lazy.MustCompile(`^.*node_modules/((?:@[^/]+/)?[^/]+)/(.*)`),
	lazy.MustCompile(`^(?:.*/pkg/mod/)?(.+)@v\d[^/]*/(.*)`),
	lazy.MustCompile(`^.*/gems/([^/]+?)-\d[^/]*/(.*)`),
	lazy.MustCompile(`^.*/registry/src/[^/]+/([^/]+?)-\d[^/]*/(.*)`),
	lazy.MustCompile(`^.*/git/checkouts/([^/]+)-[0-9a-f]{16}/[^/]+/(.*)`),
	lazy.MustCompile(`^(?:.*/)?vendor/((?:[^/]+\.[^/]+/[^/]+/)?[^/]+)/(.*)`),
}

// manifests capture the name of the package whose root they mark, by their file's name or extension.
var manifests = map[string]*lazy.Regexp{
	"package.json":  lazy.MustCompile(`"name"\s*:\s*"([^"]+)"`),
	"composer.json": lazy.MustCompile(`"name"\s*:\s*"([^"]+)"`),
	"go.mod":        lazy.MustCompile(`(?m)^module\s+"?([^\s"]+)`),
	"Cargo.toml":    lazy.MustCompile(`(?m)^name\s*=\s*"([^"]+)"`),
}

var (
	ofRuntime = lazy.MustCompile(`^node:|^internal/.*\.js$|^/rustc/|/lib(64)?/(python|ruby)[\d./]|(?i:/python[\d.]*/lib/)|` +
		`^/usr/(local/|lib/)?go[^/]*/src/|/toolchain@|^runtime/`)
	jvmFile = lazy.MustCompile(`^\w+\.(java|kt|scala|groovy)$`)
	// builtScript matches the path of JavaScript that a compiler or a bundler may have written.
	builtScript = lazy.MustCompile(`(^|/)(dist|build|out|lib|cjs|esm|\.next|\.output)/.*\.[cm]?js$`)
)

// install says where a package manager put a file.
type install struct{ pkg, within string }

func installOf(file string) (install, bool) {
	for _, pattern := range installs {
		if match := pattern.FindStringSubmatch(file); match != nil && !strings.Contains(file, "/toolchain@") {
			return install{pkg: match[1], within: match[2]}, true
		}
	}
	return install{}, false
}

// isPackaged reports whether a library's file could also be the repository's: a package manager installed it, or it is
// known only by its JVM package.
func isPackaged(file string) bool {
	_, installed := installOf(strings.ReplaceAll(file, `\`, "/"))
	return installed || jvmFile.MatchString(file)
}

// packageKey is equal for the spellings of a package's name. Go's cache marks capitals with "!", and Rust's code has
// underscores for dashes.
func packageKey(name string) string {
	return strings.NewReplacer("!", "", "-", "_").Replace(strings.ToLower(name))
}

// rootOf returns the folder of the repository's package with this name.
func (r *Repo) rootOf(name string) (root string, found bool) {
	if r.packages == nil {
		r.packages = r.readPackages()
	}
	key := packageKey(name)
	for {
		// A Go module's cache may be anywhere, so folders may stand before its path.
		root, found = r.packages[key]
		_, rest, more := strings.Cut(key, "/")
		if found || !more || !strings.Contains(rest, "/") {
			return root, found
		}
		key = rest
	}
}

// readPackages returns the folder of each package that a manifest declares, and of each outermost Python package.
func (r *Repo) readPackages() map[string]string {
	packages := map[string]string{}
	for _, name := range r.byStem["__init__"] {
		if dir := path.Dir(name); !slices.Contains(r.byStem["__init__"], path.Join(path.Dir(dir), "__init__.py")) {
			packages[packageKey(path.Base(dir))] = dir
		}
	}
	read := 0
	for _, name := range slices.Backward(Nearest(r.others, ".")) {
		if path.Ext(name) == ".gemspec" {
			packages[packageKey(withoutExtension(path.Base(name)))] = path.Dir(name)
		}
		pattern := manifests[path.Base(name)]
		if pattern == nil || read >= maxManifests && path.Dir(name) != "." {
			continue
		}
		read++
		text, _ := r.HandWritten(name)
		if declared := nameIn(pattern, text); declared != "" {
			packages[packageKey(declared)] = path.Dir(name)
		}
	}
	return packages
}

// candidates returns the sources that share the longest end with a frame's path, and how many parts that end has.
func (r *Repo) candidates(fr frame) (best []string, shared int) {
	file, root, least := fr.file, ".", 1
	switch in, installed := installOf(file); {
	case jvmFile.MatchString(file):
		// The package gives the folders. Kotlin may leave out those that all packages share.
		folders := strings.Split(fr.function[strings.LastIndex(fr.function, "/")+1:], ".")
		folders = folders[:max(len(folders)-2, 0)]
		if strings.HasSuffix(file, ".java") {
			least = len(folders) + 1
		}
		file = path.Join(append(folders, file)...)
	case installed:
		// The program may itself be installed as a package, but then all of the path within it must match.
		file, least = in.within, strings.Count(in.within, "/")+1
		ours := in.pkg == "" && (least > 1 || fr.function != "")
		if in.pkg != "" {
			root, ours = r.rootOf(in.pkg)
		}
		if !ours {
			return nil, 0
		}
		if builtScript.MatchString(file) {
			least = 1
		}
	case ofRuntime.MatchString(file):
		return nil, 0
	}
	parts := strings.Split(withoutExtension(file), "/")
	for _, name := range r.byStem[parts[len(parts)-1]] {
		sameKind := path.Ext(name) == path.Ext(file) || languageOf(name) == script && languageOf(file) == script
		if !sameKind || root != "." && !strings.HasPrefix(name, root+"/") {
			continue
		}
		n := sharedSuffix(parts, strings.Split(withoutExtension(name), "/"))
		if n > least {
			best, least = nil, n
		}
		if n == least {
			best = append(best, name)
		}
	}
	return best, least
}

// isOurs reports whether a frame names one of the repository's packages, in its path or, as Rust does, in its function.
func (r *Repo) isOurs(fr frame) bool {
	names := strings.Split(path.Dir(fr.file), "/")
	in, installed := installOf(fr.file)
	switch {
	case installed && in.pkg != "":
		names = []string{in.pkg}
	case installed:
		names = strings.Split(in.within, "/")[:1]
	case ofRuntime.MatchString(fr.file):
		return false
	case fr.file == "":
		names = first(identifier.FindAllString(fr.function, 1), 1)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := r.rootOf(name)
		return found && !slices.Contains([]string{".", "app", "src", "lib"}, name)
	})
}

// isOfAnotherCrate reports whether a Rust frame's function starts with a crate that is neither one of the repository's
// packages nor a program named after this source.
func (r *Repo) isOfAnotherCrate(fr frame, source string) bool {
	crate, _, qualified := strings.Cut(fr.function, "::")
	if !qualified || languageOf(source) != rust || identifier.FindString(crate) != crate {
		return false
	}
	_, ours := r.rootOf(crate)
	return !ours && !hasWord(packageKey(source), crate)
}

// isBuiltFrom reports whether a frame's file was compiled from a source, so that its line numbers are not the source's.
func (fr frame) isBuiltFrom(source string) bool {
	if in, installed := installOf(fr.file); installed {
		fr.file = in.within
	}
	same := strings.HasSuffix("/"+fr.file, "/"+source) && strings.Contains(source, "/") || strings.HasSuffix("/"+source, "/"+fr.file)
	return path.Ext(source) != path.Ext(fr.file) || builtScript.MatchString(fr.file) && !same
}

func sharedSuffix(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
