package service

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzEnvFileKeepsWhatItHasAndWhatIsAdded(f *testing.F) {
	f.Add("# note\nexport A = \"b c\"\r\nB='", "it's")
	f.Add("\ufeffA=1", " $x\\ ")
	f.Add("", "a\x00b")
	f.Add("", strings.Repeat("x", maxEnvFileBytes))
	file := EnvFile(filepath.Join(f.TempDir(), "env"))
	f.Fuzz(func(t *testing.T, text, value string) {
		require.NoError(t, os.WriteFile(string(file), []byte(text), 0o600))
		want, err := file.Read()
		if err != nil {
			require.ErrorContains(t, err, string(file))
			return
		}
		if added, _, _ := file.Add([]Variable{{"KEY", value}}); len(added) > 0 {
			want = append(want, Variable{"KEY", value})
		}
		got, err := file.Read()
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
