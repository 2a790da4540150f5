package service

import (
	"context"
	"fmt"
	"strings"
)

const unitName = "snagwatch.service"

const unit = `# %s
# Keep your own settings with: systemctl --user edit snagwatch

[Unit]
Description=snagwatch: faults in agents' transcripts and in logs

[Service]
Type=exec
ExecStart=%s
ExecReload=/bin/sh -c "kill -HUP $$MAINPID"
%sRestart=on-failure
RestartSec=%d
# 2 is wrong usage or config, which a restart cannot mend.
RestartPreventExitStatus=2
# snagwatch ends its own commands first.
KillMode=mixed
Nice=%d
CPUSchedulingPolicy=batch
IOSchedulingClass=best-effort
IOSchedulingPriority=7
# Not hardened: the fix lane's sandbox makes its own namespaces and mounts, and logs may lie anywhere.

[Install]
WantedBy=default.target
`

// unitEscaper keeps systemd from reading escapes and specifiers in a quoted word.
var unitEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")

func quoted(word string) string { return `"` + unitEscaper.Replace(word) + `"` }

type systemd struct{ control Control }

func (systemd) render(d Definition) (string, error) {
	if strings.ContainsAny(d.Command[0], `"'\`) {
		return "", fmt.Errorf("systemd runs no program with a quote or a backslash in its path; move %s", d.Command[0])
	}
	// systemd expands $NAME in arguments, but not in the program's path or in Environment.
	words := []string{quoted(d.Command[0])}
	for _, arg := range d.Command[1:] {
		words = append(words, quoted(strings.ReplaceAll(arg, "$", "$$")))
	}
	var env strings.Builder
	for _, v := range d.Env {
		fmt.Fprintf(&env, "Environment=%s\n", quoted(v.Name+"="+v.Value))
	}
	return fmt.Sprintf(unit, marker, strings.Join(words, " "), env.String(), restartSeconds, niceness), nil
}

// start enables the file by its path, since systemd's XDG_CONFIG_HOME may not be the shell's.
func (s systemd) start(ctx context.Context, file string) error {
	if err := s.control(ctx, "systemctl", "--user", "enable", file); err != nil {
		return err
	}
	if err := s.forget(ctx); err != nil {
		return err
	}
	return s.control(ctx, "systemctl", "--user", "restart", unitName)
}

func (s systemd) stop(ctx context.Context) error {
	return s.control(ctx, "systemctl", "--user", "disable", "--now", unitName)
}

func (s systemd) forget(ctx context.Context) error {
	return s.control(ctx, "systemctl", "--user", "daemon-reload")
}

func (systemd) hints() []Hint {
	return []Hint{
		{"read its log", "journalctl --user -u snagwatch"},
		{"reread the config", "systemctl --user reload snagwatch"},
		{"reread the secrets", "systemctl --user restart snagwatch"},
		{"run while logged out", "loginctl enable-linger"},
	}
}
