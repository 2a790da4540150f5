package claude

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// maxTasks bounds a list that is built call by call. The oldest task makes room.
const maxTasks = 200

// taskList rebuilds the to-do list that newer versions change one task at a time. Its text may not be saved, so it
// yields plans only while all of it was read in one go, as it is for a checkpoint.
type taskList struct {
	// Begun says that a task has been created, in this cycle or an earlier one.
	Begun bool `json:"begun,omitempty"`

	whole bool
	tasks []numberedTask
}

type numberedTask struct {
	transcript.Task
	id string
}

func todos(input jsonview.Value) []transcript.Task {
	var tasks []transcript.Task
	for todo := range input.Get("todos").Elements {
		if text := todo.Get("content").Str(); text != "" {
			tasks = append(tasks, transcript.Task{Text: text, Done: todo.Get("status").Str() == "completed"})
		}
	}
	return tasks
}

func (r *reader) createTask(task jsonview.Value) {
	list, id := &r.Tasks, task.Get("id").String()
	if id == "" || r.thread != "" {
		return
	}
	list.whole, list.Begun = list.whole || !list.Begun, true
	list.tasks = slices.DeleteFunc(list.tasks, func(t numberedTask) bool { return t.id == id })
	list.tasks = bounded.Append(list.tasks, numberedTask{transcript.Task{Text: task.Get("subject").Str()}, id}, maxTasks)
	r.plan()
}

func (r *reader) updateTask(input jsonview.Value) {
	list, id := &r.Tasks, input.Get("taskId").String()
	i := slices.IndexFunc(list.tasks, func(t numberedTask) bool { return t.id == id })
	if i < 0 || r.thread != "" {
		return
	}
	if subject := input.Get("subject").Str(); subject != "" {
		list.tasks[i].Text = subject
	}
	if status := input.Get("status").Str(); status == "deleted" {
		list.tasks = slices.Delete(list.tasks, i, i+1)
	} else if status != "" {
		list.tasks[i].Done = status == "completed"
	}
	r.plan()
}

func (r *reader) plan() {
	if !r.Tasks.whole {
		return
	}
	tasks := make([]transcript.Task, len(r.Tasks.tasks))
	for i, task := range r.Tasks.tasks {
		tasks[i] = task.Task
	}
	r.say(transcript.Event{Type: transcript.Plan, Tasks: tasks})
}
