package cli

import "os"

// ownFiles returns the paths of the regular files that standard output and standard error go to, so that they are not
// read as sources.
func ownFiles() (paths []string) {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if path, err := pathOf(stream); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
