package verify

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
)

func TestSetUpGetsTheMachinesCertificatesAndNoKey(t *testing.T) {
	t.Parallel()
	block := func(kind string) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(kind)}) }
	bundle := filepath.Join(t.TempDir(), "proxy.pem")
	require.NoError(t, os.WriteFile(bundle, append(block("PRIVATE KEY"), block("CERTIFICATE")...), 0o600))
	cfg := verifytest.Config(t)
	cfg.Setup = []string{"sh", "-c", `grep -o 'BEGIN [A-Z ]*' "$PIP_CERT" >seen; echo "[$SSL_CERT_FILE]" >>seen`}
	cfg.Test = []string{"sh", "-c", `cat seen; echo "[$PIP_CERT]"; false`}
	v := open(t, cfg, t.TempDir(), files{"PIP_CERT": bundle, "SSL_CERT_FILE": bundle + ".gone"})
	baseline, err := v.Baseline(t.Context(), "c1", tree())
	require.NoError(t, err)
	assert.Equal(t, "BEGIN CERTIFICATE\n[]\n[]", baseline.Proof.Steps[1].Output.String())
}
