package probe

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"syscall"
)

// maxHeaderBytes bounds an answer's headers. Its body is never read.
const maxHeaderBytes = 64 << 10

// connect hangs up without sending a byte.
func connect(ctx context.Context, address string) error {
	conn, err := (&net.Dialer{Timeout: tryTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return unreachable(address, err)
	}
	_ = conn.Close()
	return nil
}

// get uses no proxy and follows no redirect, so only the named host is contacted. Its errors name only that host,
// since any other part of a URL may hold a credential.
func get(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || request.URL.Host == "" {
		return errors.New("the probe has no valid URL; write it like http://localhost:8080/health")
	}
	request.Header.Set("User-Agent", "snagwatch")
	client := http.Client{
		Timeout:       tryTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaderBytes},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return unreachable(request.URL.Host, err)
	}
	_ = response.Body.Close()
	if code := response.StatusCode; code < http.StatusOK || code >= http.StatusBadRequest {
		return down("%s answers HTTP %d %s", request.URL.Host, code, http.StatusText(code))
	}
	return nil
}

// unreachable tells a fault of the target from one of this process.
func unreachable(host string, err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return fmt.Errorf("this machine did not let snagwatch connect; check its firewall and limits: %w", err)
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return down("%s does not answer within %s", host, tryTimeout)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err // without the local port, which differs each time
	}
	return down("%s: %w", host, err)
}
