package transcript

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var patchHeader = lazy.MustCompile(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$`)

// PatchedFiles returns the files that a patch names, once each, in the apply_patch format that several agents share.
func PatchedFiles(patch string) (files []string) {
	for _, header := range patchHeader.FindAllStringSubmatch(patch, -1) {
		if !slices.Contains(files, header[1]) {
			files = append(files, header[1])
		}
	}
	return files
}
