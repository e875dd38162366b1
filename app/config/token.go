package config

import (
	"crypto/rand"
	"os"
	"strings"

	"github.com/gofrs/flock"

	"mcpnap/proxy/home"
)

// Token returns the bearer token of the HTTP listener, making it on first use.
func Token(dir home.Dir) (string, error) {
	path := dir.Path("token")
	read := func() string {
		data, _ := os.ReadFile(path) // if it cannot be read, writing will say why
		return strings.TrimSpace(string(data))
	}
	if token := read(); token != "" {
		return token, nil
	}
	// The app and a command may both be first.
	lock := flock.New(dir.Path("token.lock"))
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	}
	if token := read(); token != "" {
		return token, nil
	}
	token := rand.Text()
	return token, home.WriteFile(path, []byte(token+"\n"))
}
