package verify

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
)

var partial = files{
	".gitmodules":         "[submodule \"m\"]\r\n\tpath = lib/money\r\n[submodule \"old\"]\r\n\tpath = tests\r\n",
	"data/.gitattributes": "# *.old filter=lfs\n*.txt text\n*.bin filter=lfs diff=lfs merge=lfs -text\n",
	"data/rates.bin":      "version https://git-lfs.github.com/spec/v1\n",
}

func TestAProofSaysWhatTheSandboxLacks(t *testing.T) {
	t.Parallel()
	const lacked = "the submodule lib/money and the LFS files data/*.bin"
	v, base := open(t, verifytest.Config(t), t.TempDir(), nil), tree(verifytest.Files(), partial)
	baseline, err := v.Baseline(t.Context(), "c0ffee", base)
	require.NoError(t, err)
	assert.Contains(t, baseline.Proof.Sandbox.String(), "without "+lacked)

	for test, incomplete := range map[string]bool{
		". lib/money/round.sh":                 true,
		"echo bad header in rates.bin; exit 1": true,
		"echo the sum is wrong; exit 1":        false,
		"":                                     false,
	} {
		proof, err := v.Prove(t.Context(), "c0ffee", base, shellTrial(test, nil))
		require.NoError(t, err)
		assert.Equal(t, []bool{test == "", incomplete}, []bool{proof.Verified, proof.Incomplete}, test)
		assert.Equal(t, baseline.Proof.Sandbox, proof.Sandbox)
		if !proof.Verified {
			assert.Contains(t, proof.Problem.String(), "the sandbox lacks "+lacked)
		}
	}
}
