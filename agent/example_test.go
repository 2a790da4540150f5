package agent_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/agent"
)

// Two cycles over one log. The second has nothing to read, and the finding stays open.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	shop := filepath.Join(dir, "shop.log")
	lines := "2026-03-01T09:00:00Z INFO listening\n" +
		"2026-03-01T09:02:00Z ERROR payment gateway timed out\n" +
		"2026-03-01T09:05:00Z ERROR payment gateway timed out\n"
	if err := os.WriteFile(shop, []byte(lines), 0o600); err != nil {
		log.Panic(err)
	}

	a, err := agent.Open(agent.Options{
		Paths:    []string{shop},
		StateDir: filepath.Join(dir, "state"),
		// With no environment, the user's own config and keys are not found.
		Getenv: func(string) string { return "" },
	})
	if err != nil {
		log.Panic(err)
	}
	defer a.Close()

	for range 2 {
		rep, err := a.RunOnce(context.Background())
		if err != nil {
			log.Panic(err)
		}
		fmt.Println("read", rep.Sources[0].BytesRead, "bytes")
		for _, f := range rep.Findings {
			fmt.Printf("%s %s, %d times: %s\n", f.Severity, f.Kind, f.Count, f.Title)
		}
	}
	// Output:
	// read 142 bytes
	// warning log.error, 2 times: payment gateway timed out
	// read 0 bytes
	// warning log.error, 2 times: payment gateway timed out
}
