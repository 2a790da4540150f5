package branch

import (
	"crypto/sha256"
	"fmt"
	"mime"
	"net/mail"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// The trailers of a commit. It has either a Proposal or a Reverts.
const (
	proposalKey = "Snagwatch-Proposal"
	revertsKey  = "Snagwatch-Reverts"
	findingKey  = "Snagwatch-Finding"
	baseKey     = "Snagwatch-Base"
	sealKey     = "Snagwatch-Seal"
)

var trailer = lazy.MustCompile(`(?m)^(Snagwatch-[A-Za-z]+): ([0-9a-f]{1,64})$`)

// Mark says which fix a commit adds or reverts.
type Mark struct {
	Proposal, Finding string
	Reverts           bool
	// Base is the commit of the base that the branch stood on. It may be empty.
	Base string
}

// Commit is a commit of the branch.
type Commit struct {
	// Parent is the first parent.
	Hash, Parent, Tree string
	Subject            string
	At                 time.Time
	// Mark is what its trailers claim. It is zero if it has none.
	Mark
	// Sealed says that it is as Repo.Commit wrote it: nobody has amended, reworded, rebased or picked it. The seal is a
	// checksum that anyone can compute, so it is no evidence of an approval.
	Sealed bool
}

// Draft is a commit to be made.
type Draft struct {
	Parent, Tree string
	Mark
	// Message has no trailers of ours.
	Message string
	Author  mail.Address
	SignOff bool
	At      time.Time
}

// Commit writes a sealed commit, and moves no ref.
func (r *Repo) Commit(d Draft) (Commit, error) {
	key := proposalKey
	if d.Reverts {
		key = revertsKey
	}
	message := fmt.Sprintf("%s\n\n%s: %s\n", strings.TrimSpace(d.Message), key, d.Proposal)
	if d.Finding != "" {
		message += fmt.Sprintf("%s: %s\n", findingKey, d.Finding)
	}
	if d.SignOff {
		message += fmt.Sprintf("Signed-off-by: %s <%s>\n", d.Author.Name, d.Author.Address)
	}
	if d.Base != "" {
		message += fmt.Sprintf("%s: %s\n", baseKey, d.Base)
	}
	who := object.Signature{Name: d.Author.Name, Email: d.Author.Address, When: d.At.UTC()}
	c := &object.Commit{Author: who, Committer: who, TreeHash: plumbing.NewHash(d.Tree), ParentHashes: []plumbing.Hash{plumbing.NewHash(d.Parent)}}
	c.Message = message + sealOf(c, message)
	var err error
	c.Hash, err = r.put(c)
	if err != nil {
		return Commit{}, fmt.Errorf("write a commit: %w", err)
	}
	return describe(c), nil
}

// sealOf returns the line that follows message.
func sealOf(c *object.Commit, message string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %q %d %q",
		c.TreeHash, c.ParentHashes, c.Author.Email, c.Committer.Email, c.Committer.When.Unix(), message))
	return fmt.Sprintf("%s: %x\n", sealKey, sum[:12])
}

func describe(c *object.Commit) Commit {
	described := Commit{Hash: c.Hash.String(), Tree: c.TreeHash.String(), At: c.Committer.When.UTC()}
	described.Subject, _, _ = strings.Cut(c.Message, "\n")
	if len(c.ParentHashes) > 0 {
		described.Parent = c.ParentHashes[0].String()
	}
	for _, found := range trailer.FindAllStringSubmatch(c.Message, -1) {
		switch key, value := found[1], found[2]; key {
		case proposalKey, revertsKey:
			described.Proposal, described.Reverts = value, key == revertsKey
		case findingKey:
			described.Finding = value
		case baseKey:
			described.Base = value
		}
	}
	if at := strings.LastIndex(c.Message, sealKey); at >= 0 && len(c.ParentHashes) == 1 && len(described.Proposal) == 2*sha256.Size {
		described.Sealed = c.Message[at:] == sealOf(c, c.Message[:at])
	}
	return described
}

func (r *Repo) commit(hash string) (*object.Commit, error) {
	c, err := object.GetCommit(r.store, plumbing.NewHash(hash))
	if err != nil {
		return nil, fmt.Errorf("read commit %.12s: %w", hash, err)
	}
	return c, nil
}

// Find returns a commit, if it is at hand.
func (r *Repo) Find(hash string) (Commit, bool) {
	if hash == "" {
		return Commit{}, false
	}
	c, err := r.commit(hash)
	if err != nil {
		return Commit{}, false
	}
	return describe(c), true
}

// Patch returns commits as a mailbox for `git am`.
func (r *Repo) Patch(commits []Commit) ([]byte, error) {
	var mailbox []byte
	for _, described := range commits {
		c, err := r.commit(described.Hash)
		if err != nil {
			return nil, err
		}
		changes, err := r.changes(described.Parent, described.Hash)
		if err != nil {
			return nil, err
		}
		diff, err := changes.Patch()
		if err != nil {
			return nil, fmt.Errorf("make the diff of %.12s: %w", described.Hash, err)
		}
		subject, body, _ := strings.Cut(c.Message, "\n")
		mailbox = fmt.Appendf(mailbox, "From %s Mon Sep 17 00:00:00 2001\nFrom: %s\nDate: %s\nSubject: [PATCH] %s\n"+
			"MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n%s---\n%s\n",
			c.Hash, &mail.Address{Name: c.Author.Name, Address: c.Author.Email}, c.Author.When.Format(time.RFC1123Z),
			mime.QEncoding.Encode("UTF-8", subject), strings.TrimLeft(body, "\n"), diff)
	}
	return mailbox, nil
}
