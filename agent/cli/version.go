package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/release"
)

func versionCommand() *cobra.Command {
	return command("version", cobra.NoArgs, func(context.Context, []string) error { return printLine("snagwatch %s", version()) })
}

func version() string {
	return fmt.Sprintf("%s %s %s/%s", release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
