package verify

import (
	"encoding/pem"
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/sandbox"
)

const certificatesDir = "/certificates"

// certificateVariables each name a file of the authorities that some package manager trusts. Behind a proxy that inspects
// TLS, nothing can be installed without them.
var certificateVariables = []string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "GIT_SSL_CAINFO",
}

// trusting gives a command the certificates that snagwatch's own environment names. They are copied out of their files,
// which may be anywhere and may hold a private key too.
func (p *project) trusting(c sandbox.Command) (sandbox.Command, error) {
	dir := p.disk.path("scratch", "certificates")
	if err := emptyDir(dir); err != nil {
		return c, err
	}
	for _, name := range certificateVariables {
		text, _ := os.ReadFile(p.getenv(name)) // one that is unset or unreadable is passed over
		var certificates []byte
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" || block.Type == "TRUSTED CERTIFICATE" {
				certificates = append(certificates, pem.EncodeToMemory(block)...)
			}
		}
		if certificates == nil {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), certificates, 0o644); err != nil {
			return c, err
		}
		c.Env = append(c.Env, name+"="+certificatesDir+"/"+name)
	}
	c.Mounts = append(c.Mounts, sandbox.Mount{Host: dir, At: certificatesDir})
	return c, nil
}
