package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/notify"
)

const mendVariable = "Export it, or put it in the file that --env-file names."

func (e *exam) notifiers(ctx context.Context) {
	if len(e.cfg.Notify) == 0 && e.cfg.Heartbeat == (config.Heartbeat{}) {
		e.note(Notifier, "", Skipped, "there is none; add a [[notify]] to the config to be told of findings", "")
	}
	for _, n := range e.cfg.Notify {
		if problem := e.unready(n); problem != "" {
			e.note(Notifier, n.Label(), Failed, problem, mendVariable)
		} else if !e.SendTest {
			e.note(Notifier, n.Label(), OK, "its settings are complete; nothing was sent, which --send-test does", "")
		} else if err := notify.Test(ctx, n, e.Getenv, e.redactor); err != nil {
			e.note(Notifier, n.Label(), Failed, err.Error(), "Check its [[notify]] in the config, and the variables that it names.")
		} else {
			e.note(Notifier, n.Label(), OK, "a test message was accepted", "")
		}
	}
	if h := e.cfg.Heartbeat; h != (config.Heartbeat{}) {
		if problem := e.unready(config.Notify{URLEnv: h.URLEnv}); problem != "" {
			e.note(Notifier, "heartbeat", Failed, problem, mendVariable)
		} else {
			e.note(Notifier, "heartbeat", OK, "it has an address, which was not fetched, as that would say that a cycle had run", "")
		}
	}
}

// unready says what is wrong with the variables that a notifier names, or returns "".
func (e *exam) unready(n config.Notify) string {
	for _, name := range []string{n.URLEnv, n.SecretEnv} {
		if name != "" && strings.TrimSpace(e.Getenv(name)) == "" {
			return fmt.Sprintf("the variable %s is not set", name)
		}
	}
	if n.URLEnv != "" {
		if problem := n.URLProblem(strings.TrimSpace(e.Getenv(n.URLEnv))); problem != "" {
			return fmt.Sprintf("the address in %s %s", n.URLEnv, problem)
		}
	}
	return ""
}
