package notify

import (
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// These are in bytes, which are never fewer than characters. A Slack text object holds 3,000 characters, a Discord
// message 2,000, and ntfy makes an attachment of anything over 4,096 bytes.
const (
	slackBytes   = 3000
	discordBytes = 2000
	ntfyBytes    = 4000
)

func postJSON(ctx context.Context, to *url.URL, payload any) error {
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	return exchange(ctx, http.MethodPost, to, http.Header{"Content-Type": {"application/json"}}, body)
}

// slack uses plain_text blocks, in which Slack parses nothing. Text is only for the pop-up.
func (r route) slack(ctx context.Context, m message) error {
	type text struct {
		Type  string `json:"type"`
		Text  string `json:"text"`
		Emoji bool   `json:"emoji"`
	}
	type block struct {
		Type string `json:"type"`
		Text text   `json:"text"`
	}
	return postJSON(ctx, r.url, struct {
		Text        string  `json:"text"`
		Blocks      []block `json:"blocks"`
		Mrkdwn      bool    `json:"mrkdwn"`
		UnfurlLinks bool    `json:"unfurl_links"`
		UnfurlMedia bool    `json:"unfurl_media"`
	}{
		Text: strings.ReplaceAll(m.subject(), "&", "&amp;"),
		Blocks: []block{
			{"header", text{Type: "plain_text", Text: m.subject()}},
			{"section", text{Type: "plain_text", Text: m.body(slackBytes)}},
		},
	})
}

// oldDiscordAPI matches a webhook's path as Discord hands it out, with no version, or with one before 8. There its
// Retry-After is in milliseconds.
var oldDiscordAPI = lazy.MustCompile(`^/api(/v[1-7])?(/webhooks/\d+/)`)

// discord puts everything in a code block, since Discord has no plain text.
func (r route) discord(ctx context.Context, m message) error {
	const suppressEmbeds, start, end = 1 << 2, "```text\n", "\n```"
	type mentions struct {
		Parse []string `json:"parse"`
	}
	// Without wait, Discord answers before it has saved the message.
	to, query := *r.url, r.url.Query()
	query.Set("wait", "true")
	to.RawQuery = query.Encode()
	to.Path = oldDiscordAPI.ReplaceAllString(to.Path, "/api/v10$2")
	head := m.subject() + "\n\n"
	body := strings.ReplaceAll(m.body(discordBytes-len(start+head+end)), "`", "'")
	return postJSON(ctx, &to, struct {
		Content         string   `json:"content"`
		AllowedMentions mentions `json:"allowed_mentions"`
		Flags           int      `json:"flags"`
	}{start + head + body + end, mentions{[]string{}}, suppressEmbeds})
}

func (r route) ntfy(ctx context.Context, m message) error {
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {mime.BEncoding.Encode("UTF-8", m.subject())}}
	if m.critical() {
		header.Set("Priority", "high")
	}
	if r.secret != "" {
		header.Set("Authorization", "Bearer "+r.secret)
	}
	return exchange(ctx, http.MethodPost, r.url, header, []byte(m.body(ntfyBytes)))
}
