package change

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

func FuzzAnEditStaysInTheTree(f *testing.F) {
	for _, path := range []string{"src/a.go", "src/new.go", "../a", ".GIT./config", "link/a.go", "SRC/a.go", `src\..\..\a`, "nul.txt"} {
		f.Add(path, "", "new\n")
		f.Add(path, "one", "three")
	}
	const text = "one\ntwo\n"
	base := fstest.MapFS{"src/a.go": {Data: []byte(text)}, "link": {Data: []byte("src"), Mode: fs.ModeSymlink}}
	f.Fuzz(func(t *testing.T, path, search, replace string) {
		files, err := Apply(base, []proposal.Edit{edit(path, search, replace)})
		if err != nil {
			require.ErrorIs(t, err, ErrDoesNotApply)
			return
		}
		require.True(t, filepath.IsLocal(path))
		require.NotRegexp(t, `(?i)(^|/)\.git[. ]*(/|$)|^link(/|$)|[\\:~\p{Cc}]`, path)
		want := replace
		if search != "" {
			want = strings.Replace(text, search, replace, 1)
		}
		require.Equal(t, map[string][]byte{path: []byte(want)}, files)
	})
}
