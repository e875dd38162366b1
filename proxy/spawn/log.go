package spawn

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"mcpnap/proxy/environ"
	"mcpnap/proxy/home"
)

const (
	maxLogMiB      = 4 // and one older file of that size
	maxLogFiles    = 400
	maxFolderBytes = 200 << 20
	maxLine        = 32 << 10 // stderr is broken there, and stray stdout is cut
	tailLines      = 12
	tailLineBytes  = 300
)

// logs has one rotating file per server name, which its instances share.
type logs struct {
	dir   home.Dir
	mu    sync.Mutex
	files map[string]*lumberjack.Logger
}

func newLogs(dir home.Dir) *logs { return &logs{dir: dir, files: map[string]*lumberjack.Logger{}} }

func (l *logs) open(server string, secrets environ.Secrets) *log {
	path := l.dir.Log(server)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // a server runs without its log if need be
	home.Prune(filepath.Dir(path), maxLogFiles, maxFolderBytes)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files[server] == nil {
		l.files[server] = &lumberjack.Logger{Filename: path, MaxSize: maxLogMiB, MaxBackups: 1}
	}
	return &log{file: l.files[server], secrets: secrets}
}

// A log is one process's view of its server's file.
type log struct {
	file    *lumberjack.Logger
	secrets environ.Secrets

	mu   sync.Mutex
	last []string
}

func (l *log) write(line string) {
	_, _ = io.WriteString(l.file, time.Now().Format(time.DateTime)+" "+line+"\n") // a full disk costs only the log
}

// note logs an event of ours.
func (l *log) note(event string) { l.write("mcpnap: " + l.secrets.Hide(event)) }

// output logs a line, and remembers it for an error message.
func (l *log) output(line string) {
	line = l.secrets.Hide(line)
	l.write(line[:min(len(line), maxLine)])
	if line = strings.TrimSpace(line); line == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = append(l.last[max(0, len(l.last)+1-tailLines):], strings.Clone(line[:min(len(line), tailLineBytes)]))
}

func (l *log) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.ToValidUTF8(strings.Join(l.last, "\n"), "\uFFFD")
}

func (l *log) drain(stderr io.ReadCloser) {
	defer stderr.Close()
	for r := bufio.NewReaderSize(stderr, maxLine); ; {
		line, _, err := r.ReadLine()
		if err != nil {
			return
		}
		l.output(string(line))
	}
}

// close gives back the descriptor. The next write, from any instance, reopens the file.
func (l *log) close() { _ = l.file.Close() }
