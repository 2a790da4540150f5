package service

import (
	"context"
	"errors"
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
)

const (
	label = "com.github.snagwatch"
	// An agent that was told to go is asked after every unloadPoll, for at most unloadWait.
	unloadPoll = 100 * time.Millisecond
	unloadWait = 30 * time.Second
)

const propertyList = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>StandardErrorPath</key><string>%s</string>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ThrottleInterval</key><integer>%d</integer>
	<key>Nice</key><integer>%d</integer>
	<key>ProcessType</key><string>Background</string>
	<key>LowPriorityIO</key><true/>
</dict>
</plist>
`

type launchd struct {
	control Control
	// domain is the user's login session, and log the file that takes standard error.
	domain, log string
}

func (l launchd) target() string { return l.domain + "/" + label }

func (l launchd) render(d Definition) (string, error) {
	var command, env strings.Builder
	for _, word := range d.Command {
		fmt.Fprintf(&command, "\t\t<string>%s</string>\n", html.EscapeString(word))
	}
	for _, v := range d.Env {
		fmt.Fprintf(&env, "\t\t<key>%s</key><string>%s</string>\n", html.EscapeString(v.Name), html.EscapeString(v.Value))
	}
	return fmt.Sprintf(propertyList, marker, label, command.String(), env.String(), html.EscapeString(l.log), restartSeconds, niceness), nil
}

func (l launchd) start(ctx context.Context, file string) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	if err := l.control(ctx, "launchctl", "enable", l.target()); err != nil {
		return err
	}
	return l.control(ctx, "launchctl", "bootstrap", l.domain, file)
}

// stop waits until the agent is gone, since bootout may return sooner and a bootstrap would then fail.
func (l launchd) stop(ctx context.Context) error {
	loaded := func() bool { return l.control(ctx, "launchctl", "print", l.target()) == nil }
	if !loaded() {
		return ctx.Err()
	}
	if err := l.control(ctx, "launchctl", "bootout", l.target()); err != nil {
		return err
	}
	for deadline := time.Now().Add(unloadWait); loaded(); time.Sleep(unloadPoll) {
		if time.Now().After(deadline) {
			return errors.New("launchd still has the agent after " + unloadWait.String())
		}
	}
	return ctx.Err()
}

func (launchd) forget(context.Context) error { return nil }

func (l launchd) hints() []Hint {
	return []Hint{
		{"read its log", shellquote.Join("tail", l.log)},
		{"reread the config", "launchctl kill HUP " + l.target()},
		{"reread the secrets", "launchctl kickstart -k " + l.target()},
	}
}
