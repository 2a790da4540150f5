package transcript

import "strings"

// PatchedFiles returns the files that a patch names, once each, in the apply_patch format that several agents share.
func PatchedFiles(patch string) (files []string) {
	named := map[string]bool{}
	for line := range strings.Lines(patch) {
		if !strings.HasPrefix(line, "*** ") || !Starts(line, "*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ") {
			continue
		}
		_, file, _ := strings.Cut(line, ": ")
		if file = strings.TrimRight(file, spaces); file != "" && !named[file] {
			named[file], files = true, append(files, file)
		}
	}
	return files
}
