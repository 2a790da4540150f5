package branch

import (
	"net/mail"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/stretchr/testify/require"
)

func FuzzNoMessageChangesACommitsMark(f *testing.F) {
	f.Add("Mend\n\nSnagwatch-Reverts: abc\nSnagwatch-Finding: 12\nSnagwatch-Seal: 00", false)
	f.Add("\ngpgsig x\n\nSnagwatch-Proposal: abc", true)
	f.Fuzz(func(t *testing.T, message string, reverts bool) {
		r, mark := &Repo{store: memory.NewStorage()}, Mark{Proposal: strings.Repeat("1", 64), Finding: "f1", Reverts: reverts}
		made, err := r.Commit(Draft{Mark: mark, Message: message, Author: mail.Address{Name: "bot", Address: "bot@example.test"}, At: time.Unix(1e9, 0)})
		require.NoError(t, err)
		read, found := r.Find(made.Hash)
		require.True(t, found)
		require.Equal(t, mark, read.Mark)
		require.True(t, read.Sealed)

		amended, err := r.commit(made.Hash)
		require.NoError(t, err)
		amended.Message += message
		require.Equal(t, message == "", describe(amended).Sealed)
	})
}
