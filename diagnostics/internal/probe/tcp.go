package probe

import (
	"context"
	"fmt"
	"net"
	"time"
)

const (
	dialTimeout = time.Second
	// A server that is restarting refuses for a moment, so one refusal is not an outage.
	dialTries = 3
	dialPause = 150 * time.Millisecond
)

// TCP connects to address and hangs up without sending a byte. It fails once every try has, or with the context's
// error, which says nothing about the port.
func TCP(ctx context.Context, address string) error {
	dialer := net.Dialer{Timeout: dialTimeout}
	for try := 1; ; try++ {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if err == nil {
			_ = conn.Close()
			return nil
		}
		if try == dialTries && ctx.Err() == nil {
			return fmt.Errorf("no connection in %d tries: %w", dialTries, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(dialPause):
		}
	}
}
