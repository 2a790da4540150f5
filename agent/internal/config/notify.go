package config

import (
	"cmp"
	"net/mail"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// The types of notifier.
const (
	Slack   = "slack"
	Discord = "discord"
	Ntfy    = "ntfy"
	Email   = "email"
	Webhook = "webhook"
	Desktop = "desktop"
)

// The events that a notifier can ask for.
const (
	OnFindings  = "findings"
	OnProposals = "proposals"
	OnDigest    = "digest"
	OnWaiting   = "waiting"
	OnFinished  = "finished"
)

const (
	defaultNotifyTimeout = 10 * time.Second
	maxNotifyTimeout     = time.Minute
	defaultWaitingAfter  = 2 * time.Minute
	// MaxWait is the age at which a session's wait is history, and no longer news.
	MaxWait = 24 * time.Hour
	// minURLToken is the length from which the last part of a secret URL is masked by itself too.
	minURLToken = 16
)

var (
	notifyTypes  = []string{Slack, Discord, Ntfy, Email, Webhook, Desktop}
	notifyEvents = []string{OnFindings, OnProposals, OnDigest, OnWaiting, OnFinished}
)

// Notify is one place to send notifications. Its methods give the values in force.
type Notify struct {
	Type string `toml:"type"`
	Name string `toml:"name"`
	// URL is for an address that is no secret. URLEnv, which wins, and SecretEnv name environment variables. The secret
	// is the webhook's signing key, ntfy's access token, or the password of Username at the mail server.
	URL          string   `toml:"url"`
	URLEnv       string   `toml:"url_env"`
	SecretEnv    string   `toml:"secret_env"`
	Username     string   `toml:"username"`
	From         string   `toml:"from"`
	To           []string `toml:"to"`
	MinSeverity  string   `toml:"min_severity"`
	Events       []string `toml:"events"`
	WaitingAfter Duration `toml:"waiting_after"`
	QuietHours   string   `toml:"quiet_hours"`
	Timezone     string   `toml:"timezone"`
	Timeout      Duration `toml:"timeout"`
}

// Heartbeat is the URL that is fetched after each cycle that ran, or the variable that holds it.
type Heartbeat struct {
	URL    string `toml:"url"`
	URLEnv string `toml:"url_env"`
}

// Label names the notifier in reports and in the ledger.
func (n Notify) Label() string { return cmp.Or(n.Name, n.Type) }

// Wants reports whether the notifier asks for an event. With no list it asks for all but finished turns. One that is
// only for critical findings may wake a person, so it asks for no waits either.
func (n Notify) Wants(event string) bool {
	if n.Events != nil {
		return slices.Contains(n.Events, event)
	}
	return event != OnFinished && (event != OnWaiting || n.Least() < finding.Critical)
}

// Least is the lowest severity of a finding that the notifier is told about.
func (n Notify) Least() finding.Severity {
	least := finding.Warning
	if n.MinSeverity != "" {
		_ = least.UnmarshalText([]byte(n.MinSeverity)) // it has been checked
	}
	return least
}

// Patience is how long a session must have waited before the notifier is told.
func (n Notify) Patience() time.Duration { return cmp.Or(n.WaitingAfter.Duration, defaultWaitingAfter) }

// Deadline bounds one delivery.
func (n Notify) Deadline() time.Duration { return cmp.Or(n.Timeout.Duration, defaultNotifyTimeout) }

// Quiet reports whether a time is within the quiet hours, by the zone's wall clock.
func (n Notify) Quiet(at time.Time) bool {
	from, to, ok := clockRange(n.QuietHours)
	if !ok {
		return false
	}
	zone, _ := time.LoadLocation(cmp.Or(n.Timezone, "Local")) // it has been checked
	hour, minute, _ := at.In(zone).Clock()
	now := hour*60 + minute
	if from < to {
		return from <= now && now < to
	}
	return from <= now || now < to
}

// clockRange reads "22:00-07:00" as minutes after midnight.
func clockRange(text string) (from, to int, ok bool) {
	minutes := func(clock string) int {
		t, err := time.Parse("15:04", strings.Replace(strings.TrimSpace(clock), "24:00", "00:00", 1))
		if err != nil {
			return -1
		}
		return t.Hour()*60 + t.Minute()
	}
	start, end, _ := strings.Cut(text, "-")
	from, to = minutes(start), minutes(end)
	return from, to, from >= 0 && to >= 0 && from != to
}

// URLProblem says what is wrong with an address for this type of notifier, without quoting it, or returns "".
func (n Notify) URLProblem(address string) string {
	u, err := url.Parse(address)
	switch {
	case n.Type == Email && (err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || u.User != nil):
		return "must be smtp://HOST:PORT or smtps://HOST:PORT; a login goes in username and secret_env"
	case n.Type != Email && !isWebURL(address):
		return "must start with https:// or http:// and name a host"
	case n.Type == Ntfy && strings.Trim(u.Path, "/") == "":
		return "must end in the topic, like https://ntfy.example.com/alerts"
	}
	return ""
}

// checkNotifications quotes no address or variable back, as a secret may have been pasted in its place.
func (c Config) checkNotifications(l *checklist) {
	taken := map[string]bool{}
	for i, n := range c.Notify {
		at := entry("notify", i)
		if n.Type == "" {
			l.require(false, at+"type", "is missing; give one of %s", strings.Join(notifyTypes, ", "))
			continue
		}
		l.oneOf(at+"type", n.Type, notifyTypes)
		if !slices.Contains(notifyTypes, n.Type) {
			continue
		}
		l.require(sourceName.MatchString(n.Label()), at+"name", `must be 1 to 64 letters, digits and . _ @ -, like "team"`)
		l.require(!taken[n.Label()], at+"name", "another [[notify]] is named %q; give each its own name", n.Label())
		taken[n.Label()] = true
		n.checkPlace(l, at)
		n.checkMail(l, at)
		n.checkTiming(l, at)
	}
	Notify{URL: c.Heartbeat.URL, URLEnv: c.Heartbeat.URLEnv}.checkURL(l, "heartbeat.")
}

func (l *checklist) variable(key, name string) {
	l.require(name == "" || variableName.MatchString(name) && !strings.HasPrefix(name, "whsec_") && !strings.HasPrefix(name, "tk_"),
		key, "must be the name of an environment variable, and not its value")
}

func (n Notify) checkURL(l *checklist, at string) {
	l.variable(at+"url_env", n.URLEnv)
	if n.URL == "" {
		return
	}
	problem := n.URLProblem(n.URL)
	if u, _ := url.Parse(n.URL); problem == "" && (u.User != nil || u.RawQuery != "" || n.Type == Slack || n.Type == Discord) {
		problem = "this address is a secret, or may hold one; put it in an environment variable, and name that in url_env"
	}
	l.require(problem == "", at+"url", "%s", problem)
}

func (n Notify) checkPlace(l *checklist, at string) {
	if n.Type == Desktop {
		l.require(n.URL+n.URLEnv == "", at+"url", "the desktop has no address; remove it")
	} else {
		l.require(n.URL+n.URLEnv != "", at+"url_env", "is missing; name the environment variable that holds the address")
		n.checkURL(l, at)
	}
	l.variable(at+"secret_env", n.SecretEnv)
	l.require(n.SecretEnv == "" || n.Type == Webhook || n.Type == Ntfy || n.Type == Email, at+"secret_env", "%s takes no secret but its URL; remove it", n.Type)
	l.require(n.SecretEnv != "" || n.Type != Webhook, at+"secret_env",
		"is missing; name the variable that holds the signing key, which `openssl rand -base64 32` can make")
}

func (n Notify) checkMail(l *checklist, at string) {
	if n.Type != Email {
		l.require(n.Username+n.From == "" && n.To == nil, at+"type", `username, from and to are only for "email"; remove them`)
		return
	}
	bad := func(address string) bool { _, err := mail.ParseAddress(address); return err != nil }
	l.require(!bad(n.From), at+"from", `must be one e-mail address, like "snagwatch@example.com"`)
	l.require(len(n.To) > 0 && !slices.ContainsFunc(n.To, bad), at+"to", `must list e-mail addresses, like ["ops@example.com"]`)
	l.require((n.Username == "") == (n.SecretEnv == ""), at+"username", "a login needs both username and secret_env; set both or neither")
}

func (n Notify) checkTiming(l *checklist, at string) {
	if n.MinSeverity != "" {
		l.oneOf(at+"min_severity", n.MinSeverity, severities)
	}
	l.require(n.Events == nil || len(n.Events) > 0, at+"events", "is empty; choose from %s, or remove the notifier", strings.Join(notifyEvents, ", "))
	for _, event := range n.Events {
		l.oneOf(at+"events", event, notifyEvents)
	}
	l.require(n.WaitingAfter.Duration == 0 || n.Wants(OnWaiting) || n.Wants(OnFinished), at+"waiting_after",
		`has no effect until events lists "waiting" or "finished"`)
	l.require(n.Patience() < MaxWait, at+"waiting_after", "must be under 24 hours, after which a wait is history")
	l.require(n.Deadline() <= maxNotifyTimeout, at+"timeout", `must be at most "1m"`)
	_, _, ok := clockRange(n.QuietHours)
	l.require(ok || n.QuietHours == "", at+"quiet_hours", `%q is not two different times of day, like "22:00-07:00"`, n.QuietHours)
	if _, err := time.LoadLocation(n.Timezone); err != nil {
		l.require(false, at+"timezone", "%q is not a time zone; %s", n.Timezone, zoneHint(n.Timezone))
	}
	l.require(n.Timezone == "" || n.QuietHours != "", at+"timezone", "has no effect without quiet_hours")
}

func (c Config) notifyVariables() []string {
	names := []string{c.Heartbeat.URLEnv}
	for _, n := range c.Notify {
		names = append(names, n.URLEnv, n.SecretEnv)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (c Config) namesNotifySecret(variable string) bool {
	return slices.ContainsFunc(c.notifyVariables(), func(name string) bool { return strings.EqualFold(name, variable) })
}

// notifySecrets returns the values to mask. A log may well hold a secret URL's token without the rest.
func (c Config) notifySecrets(getenv func(string) string) (secrets []string) {
	for _, name := range c.notifyVariables() {
		value := strings.TrimSpace(getenv(name))
		secrets = append(secrets, value)
		if u, err := url.Parse(value); err == nil && u.Host != "" && len(path.Base(u.Path)) >= minURLToken {
			secrets = append(secrets, path.Base(u.Path))
		}
	}
	return secrets
}
