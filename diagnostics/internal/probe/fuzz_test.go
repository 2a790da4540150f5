package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzPIDFile(f *testing.F) {
	for _, text := range []string{"12\n/var/lib/data\n", "\xff\xfe1\x002\x00\r\x00\n\x00", "-1", "4294967297", ""} {
		f.Add(text)
	}
	path := filepath.Join(f.TempDir(), "app.pid")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		pid, _, err := readPIDFile(path)
		if err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		require.Positive(t, pid)
		require.Regexp(t, fmt.Sprintf(`^0*%d`, pid), regexp.MustCompile(`\D`).ReplaceAllString(text, ""))
	})
}
