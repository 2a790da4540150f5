// Snagwatch watches the transcripts of AI coding agents and the logs of ordinary programs, and reports their faults.
package main

import (
	"os"
	_ "time/tzdata" // for CRON_TZ on machines that have no zone database

	"github.com/snagwatch/snagwatch/agent/cli"
)

func main() { os.Exit(cli.Main()) }
