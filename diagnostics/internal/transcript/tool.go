package transcript

// Class is what a tool does, whatever an agent calls it.
type Class uint8

// The classes of tool. The numbers are stored, so add at the end.
const (
	// Other is any tool that is not known.
	Other Class = iota
	// Shell runs a command.
	Shell
	// Read reads a file.
	Read
	// FindName and FindText search by file name and by content.
	FindName
	FindText
	// Edit writes or changes files.
	Edit
	// Poll waits for, or looks in on, something that is already running.
	Poll
	// Delegate starts a sub-agent.
	Delegate
	// Ask puts a question to a person, so the session waits while it is open.
	Ask
	// Bookkeeping does no work, like a note of intent or a to-do list.
	Bookkeeping
)

// Tool describes a call.
type Tool struct {
	Name  string
	Class Class
	// Target is what a person would name the call by: its command, file or search pattern.
	Target string
}
