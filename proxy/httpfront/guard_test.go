package httpfront

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAnEndlessBodyIsRefusedForItsSize(t *testing.T) {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", rand.Reader)
	r.Header.Set("Content-Type", "application/json")
	if _, ok := readBody(w, r); ok || w.Code != http.StatusRequestEntityTooLarge || !strings.Contains(w.Body.String(), "64 MiB") {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
}
