//go:build unix

package wire

import "syscall"

// tryWrite writes as much of s as fits without waiting. Errors are left for
// the blocking write that follows to find.
func tryWrite(conn syscall.RawConn, s string) (written int) {
	_ = conn.Write(func(fd uintptr) bool {
		written, _ = syscall.Write(int(fd), bytesOf(s))
		return true
	})
	return max(written, 0)
}
