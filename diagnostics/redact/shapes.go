package redact

import (
	"regexp"
	"strings"
)

// shape is a kind of token: one of some prefixes, and then a body of at least some length. A body has no upper bound,
// so a token that was cut short or has grown is still masked whole.
type shape struct {
	name     constant
	prefixes string
	body     class
	least    int
	traits   trait
	mask     string
	// pattern, if it is set, decides in place of body and least, and a prefix may stand anywhere in its match.
	pattern func() *regexp.Regexp
}

type trait uint8

const (
	// vague marks a prefix that ordinary names have too, so the body must look generated.
	vague trait = 1 << iota
	// minor marks a token that is masked but is not worth an alarm: short-lived, for tests, or often no secret.
	minor
	// address marks a prefix that is a URL, which stays.
	address
)

// shapes are those that the maintained rules (providers.go) lack, or know in only some of the forms that are issued.
var shapes = withMasks([]shape{
	{name: "Anthropic key", prefixes: "sk-ant-", body: base64URL, least: 32},
	{name: "OpenAI key", prefixes: "sk-proj- sk-svcacct- sk-admin-", body: base64URL, least: 32},
	{name: "OpenRouter key", prefixes: "sk-or-v1-", body: alnum, least: 32},
	{name: "API key", prefixes: "sk-", body: base64URL, least: 20, traits: vague},
	{name: "Webhook secret", prefixes: "whsec_", body: base64Std, least: 24},
	{name: "Google secret", prefixes: "GOCSPX-", body: base64URL, least: 24},
	{name: "Google token", prefixes: "ya29.", body: dotted, least: 20, traits: minor},
	{name: "Google token", prefixes: "1//0", body: base64URL, least: 40, traits: vague},
	{name: "Slack token", prefixes: "xoxc- xoxd-", body: base64URL, least: 20},
	{name: "NuGet key", prefixes: "oy2", body: lower | digit, least: 43, traits: vague},
	{name: "Docker token", prefixes: "dckr_pat_ dckr_oat_", body: base64URL, least: 20},
	{name: "Groq key", prefixes: "gsk_", body: alnum, least: 40},
	{name: "xAI key", prefixes: "xai-", body: alnum, least: 40},
	{name: "Replicate token", prefixes: "r8_", body: alnum, least: 36},
	{name: "NVIDIA key", prefixes: "nvapi-", body: base64URL, least: 40},
	{name: "LangSmith key", prefixes: "lsv2_pt_ lsv2_sk_", body: word, least: 32},
	{name: "Pinecone key", prefixes: "pcsk_", body: word, least: 40},
	{name: "Tavily key", prefixes: "tvly-", body: base64URL, least: 24, traits: vague},
	{name: "Doppler token", prefixes: "dp.st. dp.sa. dp.ct.", body: dotted, least: 40},
	{name: "New Relic key", prefixes: "NRAK-", body: alnum, least: 27},
	{name: "Atlassian token", prefixes: "ATATT3 ATCTT3", body: base64URL | equals, least: 40},
	{name: "Figma token", prefixes: "figd_", body: base64URL, least: 32},
	{name: "Supabase key", prefixes: "sbp_ sb_secret_", body: base64URL, least: 28, traits: vague},
	{name: "Netlify token", prefixes: "nfp_", body: alnum, least: 32},
	{name: "Tailscale key", prefixes: "tskey-", body: base64URL, least: 24, traits: vague},
	{name: "CircleCI token", prefixes: "CCIPAT_", body: word, least: 40},
	{name: "SonarQube token", prefixes: "squ_ sqp_ sqa_", body: alnum, least: 40},
	{name: "Twilio key", prefixes: "SK", body: lower | digit, least: 32, traits: vague | minor},
	{name: "JWT", prefixes: "eyJ", body: dotted, least: 24, traits: minor},
	{name: "Slack webhook", prefixes: "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/",
		body: alnum | slash, least: 16, traits: address},
	{name: "Discord webhook", prefixes: "discord.com/api/webhooks/ discordapp.com/api/webhooks/",
		body: base64URL | slash, least: 16, traits: address},
	{name: "Webhook", prefixes: "hooks.zapier.com/hooks/catch/ office.com/webhook/ office.com/webhookb2/ /IncomingWebhook/",
		body: base64URL | slash, least: 10, traits: address | minor},
	// Private keys in bare base64 open alike: SEC 1, PKCS #8 for EC and Ed25519, OpenSSH, and an encoded PEM file.
	{name: "Private key", prefixes: "MHcCAQEE MIGkAgEB MIHcAgEB MIGHAgEA MC4CAQAw b3BlbnNzaC1rZXktdjE LS0tLS1CRUdJTi",
		body: base64Std | equals, least: 24, traits: minor},
})

func withMasks(list []shape) []shape {
	for i, sh := range list {
		list[i].mask = maskOpen + strings.ToLower(strings.ReplaceAll(string(sh.name), " ", "-")) + "]"
	}
	return list
}

type opening struct {
	prefix string
	*shape
}

// shapeIndex lists prefixes by their first two bytes: places gives the place in lists, and 0 means none.
type shapeIndex struct {
	lists  [][]opening
	places [1 << 16]uint8
}

var ownShapes = indexShapes(shapes)

func indexShapes(list []shape) *shapeIndex {
	x := &shapeIndex{lists: make([][]opening, 1)}
	for i := range list {
		for prefix := range strings.FieldsSeq(list[i].prefixes) {
			place := &x.places[pair(prefix, 0)]
			if *place == 0 {
				*place, x.lists = uint8(len(x.lists)), append(x.lists, nil)
			}
			x.lists[*place] = append(x.lists[*place], opening{prefix, &list[i]})
		}
	}
	return x
}

// at returns the prefixes that may stand at i, which must not be the last byte.
func (x *shapeIndex) at(s string, i int) []opening { return x.lists[x.places[pair(s, i)]] }

func pair(s string, i int) uint16 { return uint16(s[i]) | uint16(s[i+1])<<8 }

// token is a match of a shape. Its prefix runs from start to body.
type token struct {
	*shape
	start, body, end int
	// overlong says that the word goes on beyond what its provider issues.
	overlong bool
}

// probeLen is how much of a body decides whether it is a token.
const probeLen = 128

// tokenAt matches the shapes at i, which must not be the last byte.
func (x *shapeIndex) tokenAt(s string, i int) (token, bool) {
	for _, o := range x.at(s, i) {
		if last := len(o.prefix) - 1; at(s, i+last) != o.prefix[last] || !strings.HasPrefix(s[i:], o.prefix) {
			continue
		}
		if o.pattern != nil {
			if t, ok := o.matchPattern(s, i); ok {
				return t, true
			}
			continue
		}
		body := i + len(o.prefix)
		probe := s[body:skip(s[:min(len(s), body+probeLen)], body, o.body)]
		if len(probe) >= o.least && o.accepts(probe, startsAfter(s, i, alnum) || at(s, i-3) == '%') {
			return token{shape: o.shape, start: i, body: body, end: skipBack(s, skip(s, body, o.body), dot)}, true
		}
	}
	return token{}, false
}

// accepts judges a body. A token may be glued to the word before it, as happens when a colour code is dropped, but
// then it must be harder to mistake: "task-" and a hash is no key.
func (o opening) accepts(body string, alone bool) bool {
	const distinctPrefix = 6
	switch {
	case alone:
		return o.traits&vague == 0 || random(body) || len(body) >= 32 && all(body, alnum)
	case o.traits&vague != 0:
		return len(body) >= 32 && count(body, upper) > 0 && count(body, lower) > 0 && random(body)
	default:
		return len(o.prefix) >= distinctPrefix || o.body&lower == 0 && len(body) == o.least || random(body)
	}
}
