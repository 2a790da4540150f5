package forgetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/revlist"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/server"
)

// message is an answer in git's protocol.
type message interface{ Encode(io.Writer) error }

// routeGit serves git's smart HTTP protocol. A fetch gets all that is within its depth, whatever it has.
func (s *fake) routeGit() {
	for route, handle := range map[string]func(*http.Request) (message, error){
		"info/refs": s.advertise, transport.UploadPackServiceName: s.fetch, transport.ReceivePackServiceName: s.receive,
	} {
		s.mux.HandleFunc("/"+fakeProject+".git/"+route, func(w http.ResponseWriter, r *http.Request) {
			if route == transport.ReceivePackServiceName && s.user(r) == Reader {
				http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
				return
			}
			var body bytes.Buffer
			m, err := handle(r)
			if err == nil {
				err = m.Encode(&body)
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			kind := route + "-result"
			if r.Method == "GET" {
				kind = r.URL.Query().Get("service") + "-advertisement"
			}
			w.Header().Set("Content-Type", "application/x-"+kind)
			_, _ = body.WriteTo(w)
		})
	}
}

// Load implements server.Loader.
func (s *fake) Load(*transport.Endpoint) (storer.Storer, error) { return s.git, nil }

func (s *fake) advertise(r *http.Request) (message, error) {
	var session transport.Session
	var err error
	service := r.URL.Query().Get("service")
	if service == transport.ReceivePackServiceName {
		session, err = server.NewServer(s).NewReceivePackSession(nil, nil)
	} else {
		session, err = server.NewServer(s).NewUploadPackSession(nil, nil)
	}
	if err != nil {
		return nil, err
	}
	refs, err := session.AdvertisedReferencesContext(r.Context())
	if err != nil {
		return nil, err
	}
	extra := capability.Shallow
	if service == transport.ReceivePackServiceName {
		extra = capability.Sideband64k
	} else {
		for _, t := range s.threads {
			if t.shown != "" {
				refs.References[fmt.Sprintf("refs/pull/%d/head", t.number)] = plumbing.NewHash(t.shown)
			}
		}
	}
	if err := refs.Capabilities.Set(extra); err != nil {
		return nil, err
	}
	refs.Prefix = [][]byte{[]byte("# service=" + service), pktline.Flush}
	return refs, nil
}

func (s *fake) fetch(r *http.Request) (message, error) {
	request := packp.NewUploadPackRequest()
	if err := request.Decode(r.Body); err != nil {
		return nil, err
	}
	if depth, ok := request.Depth.(packp.DepthCommits); ok && depth > 0 {
		return s.fetchShallow(request, int(depth))
	}
	session, err := server.NewServer(s).NewUploadPackSession(nil, nil)
	if err != nil {
		return nil, err
	}
	return session.UploadPack(r.Context(), request)
}

// fetchShallow does what go-git's server cannot.
func (s *fake) fetchShallow(request *packp.UploadPackRequest, depth int) (message, error) {
	var commits, trees, cut []plumbing.Hash
	for level := request.Wants; depth > 0 && len(level) > 0; depth-- {
		var parents []plumbing.Hash
		for _, hash := range level {
			c, err := object.GetCommit(s.git, hash)
			if err != nil {
				return nil, err
			}
			if slices.Contains(commits, hash) {
				continue
			}
			commits, trees, parents = append(commits, hash), append(trees, c.TreeHash), append(parents, c.ParentHashes...)
			if depth == 1 {
				cut = append(cut, hash)
			}
		}
		level = parents
	}
	files, err := revlist.Objects(s.git, trees, nil)
	if err != nil {
		return nil, err
	}
	var pack bytes.Buffer
	_, err = packfile.NewEncoder(&pack, s.git, false).Encode(append(commits, files...), 0)
	response := packp.NewUploadPackResponseWithPackfile(request, io.NopCloser(&pack))
	response.Shallows = cut
	return response, err
}

// banded is the answer to a push that asked for a side band, on which remark goes.
type banded struct {
	report message
	remark string
}

func (b banded) Encode(w io.Writer) error {
	bands := sideband.NewMuxer(sideband.Sideband64k, w)
	_, err := bands.WriteChannel(sideband.ProgressMessage, []byte(b.remark))
	return errors.Join(err, b.report.Encode(bands), pktline.NewEncoder(w).Flush())
}

func (s *fake) receive(r *http.Request) (message, error) {
	request := packp.NewReferenceUpdateRequest()
	if err := request.Decode(r.Body); err != nil {
		return nil, err
	}
	hasBand := request.Capabilities.Supports(capability.Sideband64k)
	request.Capabilities.Delete(capability.Sideband64k)
	report, err := s.update(r, request)
	if !hasBand {
		return report, err
	}
	remark := "Resolving deltas: 100% (1/1), done.\n"
	if s.rule != "" {
		remark += "error: GH013: Repository rule violations found.\n\n- " + s.rule + "\n"
	}
	return banded{report, remark}, err
}

func refused(ref plumbing.ReferenceName, why string) message {
	return &packp.ReportStatus{UnpackStatus: "ok", CommandStatuses: []*packp.CommandStatus{{ReferenceName: ref, Status: why}}}
}

func (s *fake) update(r *http.Request, request *packp.ReferenceUpdateRequest) (message, error) {
	onlyDeletes := true
	for _, command := range request.Commands {
		onlyDeletes = onlyDeletes && command.Action() == packp.Delete
		// go-git's server does not compare the old commit, which is what a lease rests on.
		var current plumbing.Hash
		if ref, err := s.git.Reference(command.Name); err == nil {
			current = ref.Hash()
		}
		if current != command.Old {
			return refused(command.Name, "failed to update ref"), nil
		}
		if s.rule != "" {
			return refused(command.Name, "push declined due to repository rule violations"), nil
		}
	}
	if onlyDeletes {
		request.Packfile = nil
	}
	session, err := server.NewServer(s).NewReceivePackSession(nil, nil)
	if err != nil {
		return nil, err
	}
	defer s.followBranches()
	return session.ReceivePack(r.Context(), request)
}

func (s *fake) tip(branch string) *object.Commit {
	ref, err := s.git.Reference(plumbing.NewBranchReferenceName(branch))
	if err != nil {
		return nil
	}
	commit, _ := object.GetCommit(s.git, ref.Hash())
	return commit
}

// followBranches moves each open pull request to its branch's commit. Like GitHub, it closes one whose branch is gone
// or was reset to the base.
func (s *fake) followBranches() {
	for _, t := range s.threads {
		if t.state != "open" || t.headOwner != Owner {
			continue
		}
		head, base := s.tip(t.head), s.tip(t.base)
		if head == nil || base == nil {
			t.state = "closed"
			continue
		}
		moved := t.shown != head.Hash.String()
		t.shown = head.Hash.String()
		if contained, _ := head.IsAncestor(base); contained {
			t.state = "closed"
			if !moved {
				t.merged = now() // A person merged it with git.
			}
		}
	}
}
