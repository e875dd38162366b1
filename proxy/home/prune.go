package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Prune deletes the least recently written files of dir until at most maxFiles
// and maxBytes remain. The newest file always stays. It is housekeeping: what
// cannot be deleted now is tried again the next time.
func Prune(dir string, maxFiles int, maxBytes int64) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, file := range files {
		if total += file.Size(); i > 0 && (i >= maxFiles || total > maxBytes) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
