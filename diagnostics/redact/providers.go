package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Providers' tokens are known from the rule set of gitleaks, of which only the data is used. Its keywords become
// prefixes for this package's searches, and a rule's expression is compiled when its keyword is first met. Its own
// detector would compile them all at start-up, and would let a line that says "gitleaks:allow" pass.

// providerRule is a rule in gitleaks.toml.
type providerRule struct {
	ID, Description, Regex, Path string
	Keywords                     []string
}

// providers is built when a word first looks generated.
var providers = sync.OnceValue(func() *shapeIndex { return indexShapes(providerShapes()) })

// nameAndValue is in each rule that looks for a provider's name and then a value, as the rules for names do here.
const nameAndValue = `[\w.-]{0,50}?`

var (
	// unusedRules are for more than one word, or have a keyword that most text holds. Other rules here cover them.
	unusedRules = setOf(`curl-auth-header curl-auth-user private-key jwt twilio-api-key slack-webhook-url microsoft-teams-webhook
		gitlab-session-cookie sidekiq-sensitive-url`)
	// minorRules find tokens that are short-lived or for tests, ids, or what base64 often spells.
	minorRules = setOf(`jwt-base64 alibaba-access-key-id easypost-test-api-token square-access-token facebook-page-access-token
		clickhouse-cloud-api-secret-key artifactory-reference-token`)
	// ruleNames are for the rules whose ids do not say what people call the token.
	ruleNames = map[string]string{
		"aws-access-token": "AWS key", "gcp-api-key": "Google key", "stripe-access-token": "Stripe key",
		"hashicorp-tf-api-token": "Terraform token", "huggingface-access-token": "Hugging Face token",
	}
)

func providerShapes() (list []shape) {
	// Those that want a name are most of the text, so they are dropped before it is parsed.
	const header = "\n[[rules]]\n"
	sections := strings.Split(gitleaks.DefaultConfig, header)
	sections = slices.DeleteFunc(sections, func(section string) bool { return strings.Contains(section, nameAndValue) })
	var set struct{ Rules []providerRule }
	if err := toml.Unmarshal([]byte(strings.Join(sections, header)), &set); err != nil {
		panic(err) // The text is part of the program, and a test reads it.
	}
	for _, rule := range set.Rules {
		if rule.Path != "" || rule.Regex == "" || unusedRules.words[rule.ID] {
			continue
		}
		sh := shape{name: constant(rule.name()), prefixes: strings.Join(rule.prefixes(), " "), body: base64URL}
		sh.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + rule.Regex + ")") })
		if minorRules.words[rule.ID] {
			sh.traits = minor
		}
		list = append(list, sh)
	}
	return withMasks(list)
}

// name returns the provider as the description spells it, and what its credential is called.
func (r providerRule) name() string {
	if name, ok := ruleNames[r.ID]; ok {
		return name
	}
	provider, _, _ := strings.Cut(r.ID, "-")
	if i := strings.Index(strings.ToLower(r.Description), provider); i >= 0 {
		provider = r.Description[i : i+len(provider)]
	}
	if kind := r.ID[strings.LastIndexByte(r.ID, '-')+1:]; kind == "key" || kind == "secret" {
		return provider + " " + kind
	}
	return provider + " token"
}

// prefixes returns the keywords, which are in small letters, in the case that the expression gives them.
func (r providerRule) prefixes() (prefixes []string) {
	literal := strings.ReplaceAll(r.Regex, `\.`, ".")
	for _, keyword := range r.Keywords {
		switch i := strings.Index(strings.ToLower(literal), keyword); {
		case keyword == "s.": // Vault's old tokens are found as generated words.
		case i >= 0:
			prefixes = append(prefixes, literal[i:i+len(keyword)])
		default:
			prefixes = append(prefixes, keyword, strings.ToUpper(keyword))
		}
	}
	return slices.Compact(prefixes)
}

// matchPattern holds a provider's expression against the word that has its keyword at i. The token starts
// with the keyword or with the word.
func (o opening) matchPattern(s string, i int) (token, bool) {
	const longestLead = 256
	end := i
	for end < len(s) && end-i < headGuard/2 && (is(s[end], runChar|equals) || s[end] == '~') {
		end++
	}
	end = skipBack(s, end, dot)
	lead := afterEscape(s, skipBack(s[max(i-longestLead, 0):], min(i, longestLead), dotted)+max(i-longestLead, 0))
	for _, from := range slices.Compact([]int{i, min(lead, i)}) {
		m := o.pattern().FindStringIndex(s[from:max(end, from)])
		if m == nil || from+m[1] <= i+len(o.prefix) {
			continue
		}
		t := token{shape: o.shape, start: from, body: i + len(o.prefix), end: from + m[1]}
		t.overlong = is(at(s, t.end), alnum)
		t.end = skip(s, t.end, o.body)
		return t, true
	}
	return token{}, false
}
