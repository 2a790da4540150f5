package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/release"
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

func version() string {
	return fmt.Sprintf("%s %s %s/%s", release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
