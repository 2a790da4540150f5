package tail

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// history drives a log through random writes and rotations, and remembers every line.
type history struct {
	*site
	rotated   []string // newest first: "" for a plain file, else its ending
	want, got []string
	downloads int
	rest      string // of a half-written line
}

func (h *history) name(i int) string { return fmt.Sprintf("app.log.%d%s", i+1, h.rotated[i]) }

func (h *history) finishLine() {
	h.add("app.log", h.rest)
	h.rest = ""
}

func (h *history) shift() {
	h.finishLine()
	for i, ending := range slices.Backward(h.rotated) {
		h.rename(h.name(i), fmt.Sprintf("app.log.%d%s", i+2, ending))
	}
	h.rotated = append([]string{""}, h.rotated...)
}

func (h *history) appendLines(t *rapid.T) {
	h.finishLine()
	h.want = append(h.want, h.log("app.log", rapid.IntRange(1, 40).Draw(t, "lines"))...)
}

func (h *history) halfLine(t *rapid.T) {
	h.finishLine()
	line := fmt.Sprintf("half %d.", len(h.want))
	cut := rapid.IntRange(1, len(line)).Draw(t, "cut")
	h.add("app.log", line[:cut])
	h.want, h.rest = append(h.want, line), line[cut:]+"\n"
}

func (h *history) cycle(t *rapid.T) {
	h.got = append(h.got, h.readUpTo(rapid.IntRange(-20, 40).Draw(t, "killed after"))...)
}

func (h *history) maybeCycle(t *rapid.T) {
	if rapid.Bool().Draw(t, "read in between") {
		h.cycle(t)
	}
}

func (h *history) moveAway(t *rapid.T) {
	h.shift()
	h.rename("app.log", h.name(0))
	h.maybeCycle(t)
	h.want = append(h.want, h.log(h.name(0), rapid.IntRange(0, 2).Draw(t, "late lines"))...)
}

func (h *history) copyTruncate(t *rapid.T) {
	h.shift()
	h.write(h.name(0), h.content("app.log"))
	h.maybeCycle(t)
	h.write("app.log", "")
}

func (h *history) compress(t *rapid.T) {
	if len(h.rotated) == 0 {
		return
	}
	if i := rapid.IntRange(0, len(h.rotated)-1).Draw(t, "which"); h.rotated[i] == "" {
		plain := h.name(i)
		h.rotated[i] = rapid.SampledFrom([]string{".gz", ".zst"}).Draw(t, "ending")
		h.pack(plain, h.name(i))
		h.maybeCycle(t)
		h.remove(plain)
	}
}

// download keeps the old inode in use. If a copy of the live file got it, that would look just like a rename
// followed by a new file with equal content, which counts again.
func (h *history) download(t *rapid.T) {
	h.finishLine()
	h.downloads++
	require.NoError(t, os.Link(h.path("app.log"), fmt.Sprint(h.dir, ".", h.downloads)))
	h.write("part", h.content("app.log"))
	h.rename("part", "app.log")
}

func TestEveryLineCountsOnce(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		require.NoError(t, err)
		defer os.RemoveAll(dir)
		h := &history{site: newSite(t, dir, rapid.SampledFrom([]string{"app.log", "."}).Draw(t, "pattern"))}
		h.add("app.log", "")
		h.cycle(t)
		t.Repeat(map[string]func(*rapid.T){
			"append": h.appendLines, "half line": h.halfLine, "cycle": h.cycle, "rename": h.moveAway,
			"copy and truncate": h.copyTruncate, "compress": h.compress, "download": h.download,
		})
		h.finishLine()
		require.ElementsMatch(t, h.want, append(h.got, h.read()...))
	})
}
