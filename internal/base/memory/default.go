package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
)

// assumed stands in for the memory of a machine that does not tell.
const assumed = 8 << 30

// defaultLimit is half of the memory at hand. The rest is for the input, for
// garbage not yet collected, and for other programs.
var defaultLimit = sync.OnceValue(func() int64 {
	total := physical()
	if total == 0 {
		total = assumed
	}
	return int64(min(total, cgroupLimit(os.DirFS("/")), math.MaxInt) / 2)
})

// cgroupLimit returns the tightest limit on the process's control group and its
// ancestors, under either version, or MaxUint64.
func cgroupLimit(root fs.FS) uint64 {
	limit := uint64(math.MaxUint64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // absent outside Linux
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		mount, file := "sys/fs/cgroup", "memory.max"
		switch {
		case len(fields) < 3:
			continue
		case strings.Contains(fields[1], "memory"):
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		case fields[1] != "":
			continue
		}
		// In a container the group's own path may be hidden, and its limit at the top.
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if bytes, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil && bytes > 0 {
				limit = min(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
