package wire

import "syscall"

// tryWrite writes nothing: anonymous pipes have no write that does not wait.
func tryWrite(syscall.RawConn, string) int { return 0 }
