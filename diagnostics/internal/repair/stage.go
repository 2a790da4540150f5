package repair

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// stagePrefix starts the name of a folder of drafts. It and the drafts' own names, which are numbers, fit no agent's
// pattern for a session.
const stagePrefix = ".snagwatch-repair-"

// stage writes files as drafts, and moves them into place once all are whole and on disk. The drafts of a run that
// was killed are removed by the next for that name.
type stage struct {
	name string
	// folders holds the folder of drafts in each folder that has one.
	folders map[string]string
	drafts  []draft
	// made holds what commit has put in place, until it has succeeded.
	made []string
}

type draft struct{ path, target string }

func (s *stage) add(e entry, write func(io.Writer) error) error {
	folder, err := s.folderIn(e.near)
	if err != nil {
		return err
	}
	path := filepath.Join(folder, strconv.Itoa(len(s.drafts)))
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	s.drafts = append(s.drafts, draft{path, e.target})
	if err = write(out); err == nil {
		err = out.Sync()
	}
	return cmp.Or(err, out.Close(), resemble(path, e.info))
}

func (s *stage) folderIn(parent string) (folder string, err error) {
	if folder = s.folders[parent]; folder != "" {
		return folder, nil
	}
	prefix := stagePrefix + s.name + "-"
	neighbours, _ := os.ReadDir(parent) // if it cannot be listed, making the folder says why
	for _, stale := range neighbours {
		if strings.HasPrefix(stale.Name(), prefix) {
			_ = os.RemoveAll(filepath.Join(parent, stale.Name())) // it harms nothing if it stays
		}
	}
	if folder, err = os.MkdirTemp(parent, prefix); err != nil {
		return "", err
	}
	if s.folders == nil {
		s.folders = map[string]string{}
	}
	s.folders[parent] = folder
	return folder, nil
}

// commit makes the folders, parents first, and moves the drafts in the order of their adding.
func (s *stage) commit(folders []entry) error {
	for _, folder := range folders {
		if err := os.Mkdir(folder.target, 0o700); err == nil {
			s.made = append(s.made, folder.target)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	for _, d := range s.drafts {
		if err := os.MkdirAll(filepath.Dir(d.target), 0o700); err != nil {
			return err
		}
		if _, err := os.Lstat(d.target); err == nil && d == s.drafts[len(s.drafts)-1] {
			s.made = nil // they are those of the run that was quicker
			return &fs.PathError{Op: "create", Path: d.target, Err: fs.ErrExist}
		}
		if err := os.Rename(d.path, d.target); err != nil {
			return err
		}
		s.made = append(s.made, d.target)
	}
	for _, folder := range folders {
		if err := resemble(folder.target, folder.info); err != nil {
			return err
		}
	}
	s.made = nil
	return nil
}

// close removes the drafts, and all that a failed commit made.
func (s *stage) close() {
	for _, path := range slices.Backward(s.made) {
		_ = os.Remove(path) // the error that led here is the one to tell
	}
	for _, folder := range s.folders {
		_ = os.RemoveAll(folder)
	}
}

// resemble gives a file the mode and owner of its original, if it has one.
func resemble(path string, original fs.FileInfo) error {
	if original == nil {
		return nil
	}
	return cmp.Or(keepOwner(path, original), os.Chmod(path, original.Mode().Perm()))
}
