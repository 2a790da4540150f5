package verify

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestAFailingTestsOwnOutputIsFoundInALongLog(t *testing.T) {
	redactor, err := redact.New(redact.Options{})
	require.NoError(t, err)
	v := &Verifier{redactor: redactor}
	noise := strings.Repeat("noise\n", 100)
	for name, output := range map[string]string{
		"t/a.py::T::test_sum[1]": "___ T.test_sum_all ___\n" + noise + "___ T.test_sum[1] ___\nE got 7\n=== short test summary info ===\n",
		"a.T.test_sum":           "FAIL: test_sum (a.T)\n-----\ngot 7\nRan 9 tests in 1s\n",
		"TestSum":                "=== RUN   TestSum\n    a_test.go:3: got 7\n--- FAIL: TestSum (0s)\n=== RUN   TestOther\n",
		"adds up":                "not ok 3 - adds up\n  error: got 7\nok 4 - other\n",
		"cart › adds up":         "  ● cart › adds up\n\n    got 7\n\nTest Suites: 1 failed\n",
		"cart adds up":           "  1) cart\n       adds up:\n     got 7\n\n  2) other\n",
		"cart::sum":              "---- cart::sum stdout ----\ngot 7\n\nfailures:\n",
		"shop.CartTest.sum":      "[ERROR] shop.CartTest.sum -- Time elapsed: 0 s <<< FAILURE!\ngot 7\n[INFO] Results:\n",
	} {
		shown := v.failuresOf(results{text: noise + output + noise}, name).String()
		assert.Contains(t, shown, "got 7", name)
		assert.NotContains(t, shown, "noise", name)
	}
	byRunner := results{text: noise, printed: map[string][]byte{"shop.TestSum": []byte("got 7\n")}}
	assert.Equal(t, "got 7", v.failuresOf(byRunner, "shop.TestSum").String())
	assert.Equal(t, "syntax error", v.failuresOf(results{text: "syntax error\n"}, "TestSum").String())
}
