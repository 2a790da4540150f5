package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  snagwatch version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Println("snagwatch", version())
			return err
		},
	}
}

// releaseVersion is set by the linker in a release build.
var releaseVersion string

// version is the release, or what the Go toolchain stamped: a tag, or else the commit's date and hash.
func version() string {
	stamped := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		stamped = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", cmp.Or(releaseVersion, stamped), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
