package checkpoint

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	maxTasks, taskBytes = 10, 160
	// maxPlan bounds the items of a to-do list that are looked at.
	maxPlan = 200
)

func (t *talk) plan(tasks []transcript.Task) {
	t.todo, t.overtaken = Section{LeftOut: max(len(tasks)-maxPlan, 0)}, false
	var done []redact.Text
	for _, task := range tasks[:min(len(tasks), maxPlan)] {
		text := t.r.Head([]byte(head(task.Text)), 2*taskBytes).OneLine().Clip(taskBytes)
		switch {
		case text.IsZero():
		case task.Done:
			done = append(done, text)
		case len(t.todo.Items) < maxTasks:
			t.todo.add(text)
		default:
			t.todo.LeftOut++
		}
		if !task.Done {
			t.done.remove(func(earlier redact.Text) bool { return earlier == text })
		}
	}
	for _, text := range done {
		if !slices.Contains(t.done.entries, text) {
			t.done.push(text, maxPlan)
		}
	}
}

func (t *talk) openTasks() Section {
	tasks := Section{LeftOut: t.todo.LeftOut}
	if t.overtaken && len(t.todo.Items) > 0 {
		tasks.add(redact.Sprintf("Left open in an earlier turn's to-do list, and perhaps done since: %s", redact.Join(t.todo.Items, "; ")))
		return tasks
	}
	for _, task := range t.todo.Items {
		tasks.add(redact.Sprintf("To do: %s", task))
	}
	return tasks
}
