package notify

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

const (
	// minKeyBytes is the least that Standard Webhooks allows.
	minKeyBytes = 24
	// maxWebhookItems keeps a usual payload within the 20 kB that it recommends, and textBytes bounds the text beside them.
	maxWebhookItems = 20
	textBytes       = 4000
)

// payload is the webhook's body. docs/reference/json.md describes it.
type payload struct {
	Type      string      `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      payloadData `json:"data"`
}

type payloadData struct {
	Subject string        `json:"subject"`
	Text    string        `json:"text"`
	Items   []payloadItem `json:"items"`
	More    int           `json:"more"`
	Dropped int           `json:"dropped"`
}

type payloadItem struct {
	Event    string   `json:"event"`
	IDs      []string `json:"ids"`
	Severity string   `json:"severity"`
	Status   string   `json:"status"`
	Title    string   `json:"title"`
	Where    string   `json:"where"`
	Command  string   `json:"command"`
}

func (r route) signer() (*standardwebhooks.Webhook, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.secret, "whsec_"))
	if err != nil || len(key) < minKeyBytes {
		return nil, fmt.Errorf("the value of %s must be %d or more bytes in base64; `openssl rand -base64 32` makes such a key", r.SecretEnv, minKeyBytes)
	}
	return standardwebhooks.NewWebhookRaw(key)
}

// webhook signs each try with the time of that try, so that a receiver can refuse a replay.
func (r route) webhook(ctx context.Context, m message) error {
	signer, err := r.signer()
	if err != nil {
		return err
	}
	body, err := json.Marshal(payloadOf(m))
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(m.ID, now, body)
	if err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return exchange(ctx, http.MethodPost, r.url, header, body)
}

func payloadOf(m message) payload {
	items := []payloadItem{}
	for _, n := range m.Notices[:min(len(m.Notices), maxWebhookItems)] {
		item := payloadItem{
			Event: n.Event, IDs: append([]string{}, n.Subjects...), Status: n.Status,
			Title: inert(n.Title), Where: inert(n.Where), Command: n.Command.String(),
		}
		if n.Event == config.OnFindings {
			item.Severity = n.Severity.String()
		}
		items = append(items, item)
	}
	return payload{"snagwatch.notification", m.At, payloadData{m.subject(), m.body(textBytes), items, size(m.Message) - len(items), m.Dropped}}
}
