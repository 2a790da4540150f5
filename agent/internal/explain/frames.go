package explain

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxFrames is how many frames get their source.
const maxFrames = 3

// framePlace matches FILE:LINE, FILE:line LINE and Python's "FILE", line LINE.
var framePlace = lazy.MustCompile(`([^\s"'()\[=]+\.\w+)(?::|:line |", line )(\d+)`)

type frame struct {
	file string
	line int
}

// topFrames returns the finding's location and the frames that called it, as tracked files.
func topFrames(files fs.FS, f finding.Finding) []frame {
	var named []frame
	// The newest trace is the likeliest to be of the present source.
	for _, evidence := range f.Evidence[max(len(f.Evidence)-1, 0):] {
		for _, match := range framePlace.FindAllStringSubmatch(evidence.Text.String(), -1) {
			line, _ := strconv.Atoi(match[2]) // one that overflows is in no file
			named = append(named, frame{match[1], line})
		}
	}
	top := frame{f.Location.File.String(), f.Location.Line}
	if path.Ext(top.file) == ".py" {
		slices.Reverse(named)
	}
	if f.Trace != nil {
		named = nil
		for _, at := range f.Trace.Frames() {
			if at.InApp {
				named = append(named, frame{at.File.String(), at.Line})
			}
		}
	}
	var sources []string
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed is not shown
		if err == nil && entry.IsDir() && change.IsVendored(name+"/") {
			return fs.SkipDir
		} else if err == nil && entry.Type().IsRegular() && change.IsSource(name) {
			sources = append(sources, name)
		}
		return nil
	})
	var frames []frame
	for _, at := range append([]frame{top}, named...) {
		at.file = tracked(sources, at.file)
		if at.file != "" && len(frames) < maxFrames && !slices.Contains(frames, at) {
			frames = append(frames, at)
		}
	}
	return frames
}

// tracked returns the longest source that a frame's path ends in, or else the only one that ends in that path, or "".
func tracked(sources []string, file string) (longest string) {
	file = "/" + strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), "./")
	var deeper []string
	for _, name := range sources {
		if strings.HasSuffix(file, "/"+name) && len(name) > len(longest) {
			longest = name
		} else if strings.HasSuffix(name, file) {
			deeper = append(deeper, name)
		}
	}
	if longest == "" && len(deeper) == 1 {
		return deeper[0]
	}
	return longest
}
