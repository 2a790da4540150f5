package probe

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
)

// tick is the unit of the times in /proc.
const tick = 10 * time.Millisecond

// lookUp gives the start as the time since boot. As a date it would shift whenever the clock is set.
func lookUp(pid int) (entry, error) {
	const parentField, startField = 1, 19 // counted from the state, which follows the name
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return entry{}, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startField {
		return entry{}, fmt.Errorf("the state of process %d has only %d fields", pid, len(fields))
	}
	if fields[0] == "Z" {
		return entry{}, syscall.ESRCH
	}
	parent, parentErr := strconv.Atoi(fields[parentField])
	ticks, startErr := strconv.ParseInt(fields[startField], 10, 64)
	return entry{parent, time.Duration(ticks) * tick}, cmp.Or(parentErr, startErr)
}

func isGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) }

// domain names the machine and the namespace of pids. A machine's id is not to be shown, so it is hashed.
var domain = sync.OnceValue(func() string {
	machine, _ := os.ReadFile("/etc/machine-id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strconv.FormatUint(xxhash.Sum64(append(machine, namespace...)), 16)
})
