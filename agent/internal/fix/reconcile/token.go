package reconcile

import (
	"net/netip"
	"net/url"
	"strings"
)

func (rc *Reconciler) token() string {
	return strings.TrimSpace(rc.o.Getenv(rc.o.Config.Forge.TokenEnv))
}

// mayReceiveToken reports whether the forge's token may go to a repository: only to the API's own host and port, or the host
// whose "api." that is, and only over https or loopback.
func mayReceiveToken(repository, api string) bool {
	if api == "" {
		api = "https://api.github.com/"
	}
	to, err := url.Parse(repository)
	if err != nil {
		return false
	}
	home, err := url.Parse(api)
	if err != nil || to.Scheme != home.Scheme {
		return false
	}
	address, _ := netip.ParseAddr(to.Hostname())
	if to.Scheme != "https" && (to.Scheme != "http" || !address.IsLoopback() && to.Hostname() != "localhost") {
		return false
	}
	host, apiHost := strings.ToLower(to.Host), strings.ToLower(home.Host)
	hosted := host == "github.com" || strings.HasSuffix(host, ".ghe.com")
	return host == apiHost || hosted && "api."+host == apiHost
}
