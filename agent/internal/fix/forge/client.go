// Package forge keeps snagwatch's one pull request and one approval issue on GitHub, GitHub Enterprise or Gitea. It
// never merges.
//
// It stores nothing. What it must know again later, it writes on the forge as an HTML comment that starts with
// "<!-- snagwatch:", and every call looks before it writes, so a retry after any failure is harmless.
package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	requestTimeout = 30 * time.Second
	// maxResponse, in bytes, leaves room for a full page of the longest bodies.
	maxResponse = 32 << 20
	// maxPages bounds one list. A longer list is an error, since what was not read might be the item that is sought.
	maxPages = 200
	// maxListBytes and maxItems bound all pages of a list together. An item is an element of any array.
	maxListBytes = 128 << 20
	maxItems     = 100_000
)

// Client acts on one repository, from one goroutine.
type Client struct {
	// Issue is the approval issue's number, or 0. [Client.Decisions] sets it. A caller that hands it to the next client
	// keeps a list that misses the issue from leading to a second one.
	Issue int

	api         *github.Client
	owner, name string
	cfg         config.Forge
	token       string
	redactor    *redact.Redactor
	// access holds, by login, why someone may not decide, or "" if they may.
	access map[string]string
}

var projectName = lazy.MustCompile(`^(\w[\w.-]*)/(\.?[\w-][\w.-]*)$`)

// New checks the settings. It sends nothing.
func New(cfg config.Forge, token string, r *redact.Redactor) (*Client, error) {
	project := projectName.FindStringSubmatch(cfg.Project)
	if project == nil {
		return nil, fmt.Errorf("fix.forge.project is %q: write it as OWNER/NAME", r.Text(cfg.Project))
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return nil, fmt.Errorf("there is no token for the forge: put one in the variable %s", cfg.TokenEnv)
	}
	client := *network
	client.Timeout = requestTimeout
	client.Transport = bounded{}
	api := github.NewClient(&client).WithAuthToken(token)
	api.UserAgent = "snagwatch"
	if cfg.URL != "" {
		var err error
		api.BaseURL, err = baseURL(cfg.URL)
		if err != nil {
			return nil, err
		}
	}
	return &Client{api: api, owner: project[1], name: project[2], cfg: cfg, token: token, redactor: r, access: map[string]string{}}, nil
}

// baseURL does not quote what it refuses, which may hold a password.
func baseURL(raw string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimRight(raw, "/") + "/")
	if err != nil || base.Host == "" || base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("fix.forge.url is not an API's base: write https://HOST/api/v3/ for GitHub Enterprise or https://HOST/api/v1/ for Gitea, with no password")
	}
	local := base.Hostname() == "localhost" || net.ParseIP(base.Hostname()).IsLoopback()
	if base.Scheme != "https" && (base.Scheme != "http" || !local) {
		return nil, errors.New("fix.forge.url would send the token unencrypted: use https, or http on this machine only")
	}
	return base, nil
}

// network is shared by all clients, so that they reuse its connections.
var network = httpclient.New(requestTimeout)

// bounded hands go-github only whole responses within maxResponse and maxItems.
type bounded struct{}

func (bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := network.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := httpclient.ReadBody(response, maxResponse)
	if err != nil {
		return nil, err
	}
	if httpclient.Items(body) > maxItems {
		return nil, errTooMuch
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// pages gets every page of a list under the repository. It builds the query itself because go-github's options lack
// Gitea's names. Each forge ignores the other's, except `type`, which means something else on each.
func pages[Page any](ctx context.Context, c *Client, path string, query url.Values) ([]Page, error) {
	query.Set("per_page", "100")
	query.Set("limit", "100")
	var all []Page
	var body bytes.Buffer
	size, items := 0, 0
	for number := 1; number <= maxPages; number++ {
		query.Set("page", strconv.Itoa(number))
		request, err := c.api.NewRequest(http.MethodGet, "repos/"+c.cfg.Project+"/"+path+"?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		body.Reset()
		response, err := c.api.Do(ctx, request, &body)
		if err != nil {
			return nil, err
		}
		size += body.Len()
		items += httpclient.Items(body.Bytes())
		if size > maxListBytes || items > maxItems {
			return nil, errTooMuch
		}
		var page Page
		if err := json.Unmarshal(body.Bytes(), &page); err != nil && body.Len() > 0 {
			return nil, err
		}
		all = append(all, page)
		if response.NextPage == 0 {
			return all, nil
		}
	}
	return nil, errTooLong
}

// list is pages for an answer that is a plain array.
func list[Item any](ctx context.Context, c *Client, path string, query url.Values) ([]*Item, error) {
	all, err := pages[[]Item](ctx, c, path, query)
	var items []*Item
	for _, page := range all {
		for i := range page {
			items = append(items, &page[i])
		}
	}
	return items, err
}

func (c *Client) comments(ctx context.Context, number int) ([]*github.IssueComment, error) {
	comments, err := list[github.IssueComment](ctx, c, fmt.Sprintf("issues/%d/comments", number), url.Values{})
	return comments, c.explain("read comments", err)
}

func (c *Client) comment(ctx context.Context, number int, body string) error {
	_, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, &github.IssueComment{Body: &body})
	return c.explain("write a comment", err)
}

// asWritten undoes what a forge's editor does to a body.
func asWritten(body string) string { return strings.TrimSpace(strings.ReplaceAll(body, "\r\n", "\n")) }
