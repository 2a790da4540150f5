package transcript

import "strings"

const spaces = " \t\n\f\r"

// MayWrite reports whether a command may change files that it does not plainly name. It is asked of most commands, for
// which a regular expression cost a fiftieth of a whole scan.
func (t Tool) MayWrite() bool {
	return t.Class == Shell && (len(t.Target) > maxSeenThrough || redirects(t.Target) || namesWriter(t.Target))
}

// redirects reports whether output goes to a file: not to a descriptor, nor under /dev, nor errors to a relative path.
func redirects(command string) bool {
	for i := range len(command) {
		if command[i] != '>' {
			continue
		}
		switch target := strings.TrimLeft(command[i+1:], spaces); {
		case target == "", target == "/", Starts(target, "&", "/d"):
		case target[0] == '/', i == 0, command[i-1] != '2' && command[i-1] != '&':
			return true
		}
	}
	return false
}

func namesWriter(command string) bool {
	for start := 0; start < len(command); start++ {
		end := start
		for end < len(command) && isWordByte(command[end]) {
			end++
		}
		switch word := command[start:end]; word {
		case "tee", "mv", "cp", "patch", "prettier", "black":
			return true
		case "checkout", "switch", "pull", "merge", "rebase", "reset", "restore", "stash", "apply":
			if before, ok := strings.CutSuffix(command[:start], "git "); ok && (before == "" || !isWordByte(before[len(before)-1])) {
				return true
			}
		default:
			if strings.HasSuffix(word, "fmt") {
				return true
			}
		}
		start = end
	}
	return false
}

// wordBytes is a table because ids mix digits and letters at random, which no branch can predict.
var wordBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_'
	}
	return table
}()

func isWordByte(c byte) bool { return wordBytes[c] }
