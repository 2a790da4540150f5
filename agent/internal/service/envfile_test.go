//go:build unix

package service

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func envFile(t *testing.T, text string, mode os.FileMode) EnvFile {
	path := filepath.Join(t.TempDir(), "service.env")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	require.NoError(t, os.Chmod(path, mode))
	return EnvFile(path)
}

func TestEnvFileIsLiteral(t *testing.T) {
	env, err := envFile(t, "\ufeff# keys\r\n\nexport A=1\r\n B = \"x y\" \nC='it's'\nD=$A\\n#=\nE=", 0o400).Read()
	require.NoError(t, err)
	require.Equal(t, []Variable{{"A", "1"}, {"B", "x y"}, {"C", "it's"}, {"D", `$A\n#=`}, {"E", ""}}, env)
}

func TestEnvFileRefusals(t *testing.T) {
	for want, file := range map[string]EnvFile{
		"mode 0640":              envFile(t, "A=hush", 0o640),
		"mode 0604":              envFile(t, "A=hush", 0o604),
		"mode 0620":              envFile(t, "A=hush", 0o620),
		":2: write NAME":         envFile(t, "A=1\nhush", 0o600),
		"as UTF-8":               envFile(t, "\xff\xfeA\x00=\x00hush\x00", 0o600),
		":1: a comment":          envFile(t, "A=hush # key", 0o600),
		":2: a comment or curly": envFile(t, "# keys\rA=“hush”", 0o600),
		":1: the line must":      envFile(t, `A="hush" # key`, 0o600),
		"over 64 KiB":            envFile(t, strings.Repeat("A=hush\n", 10_000), 0o600),
		"is a directory":         EnvFile(t.TempDir()),
	} {
		_, err := file.Read()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hush")
		_, _, err = file.Add([]Variable{{"B", "2"}})
		require.ErrorContains(t, err, want)
	}
}

func TestAddKeepsWhatIsThere(t *testing.T) {
	file := EnvFile(filepath.Join(t.TempDir(), "new", "service.env"))
	_, _, err := file.Add([]Variable{{"A", awkward + " "}, {"A", awkward + " "}})
	require.NoError(t, err)
	info, err := os.Stat(string(file))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())

	added, kept, err := file.Add([]Variable{{"A", "other"}, {"B", `"2`}})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"B"}, {"A"}}, [][]string{added, kept})
	_, _, err = file.Add([]Variable{{"C", "3\nD=4"}})
	require.ErrorContains(t, err, "line break")
	env, err := file.Read()
	require.NoError(t, err)
	require.Equal(t, []Variable{{"A", awkward + " "}, {"B", `"2`}}, env)
}
