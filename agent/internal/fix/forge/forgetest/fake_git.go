package forgetest

import (
	"bytes"
	"io"
	"net/http"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/server"
)

// message is an answer in git's protocol.
type message interface{ Encode(io.Writer) error }

// routeGit serves git's smart HTTP protocol. A fetch gets the whole history, and cannot be shallow.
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
	refs.Prefix = [][]byte{[]byte("# service=" + service), pktline.Flush}
	return refs, nil
}

func (s *fake) fetch(r *http.Request) (message, error) {
	request := packp.NewUploadPackRequest()
	if err := request.Decode(r.Body); err != nil {
		return nil, err
	}
	session, err := server.NewServer(s).NewUploadPackSession(nil, nil)
	if err != nil {
		return nil, err
	}
	return session.UploadPack(r.Context(), request)
}

func (s *fake) receive(r *http.Request) (message, error) {
	request := packp.NewReferenceUpdateRequest()
	if err := request.Decode(r.Body); err != nil {
		return nil, err
	}
	onlyDeletes := true
	for _, command := range request.Commands {
		onlyDeletes = onlyDeletes && command.Action() == packp.Delete
		// go-git's server does not compare the old commit, which is what a lease rests on.
		var current plumbing.Hash
		if ref, err := s.git.Reference(command.Name); err == nil {
			current = ref.Hash()
		}
		if current != command.Old {
			stale := &packp.CommandStatus{ReferenceName: command.Name, Status: "failed to update ref"}
			return &packp.ReportStatus{UnpackStatus: "ok", CommandStatuses: []*packp.CommandStatus{stale}}, nil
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
