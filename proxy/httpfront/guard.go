package httpfront

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"mcpnap/proxy/wire"
)

// bodyPatience is ample for the largest message over loopback. It does not
// limit a call, as net/http lifts the deadline at the end of the body.
const bodyPatience = 10 * time.Second

// IsLoopback reports whether host, which has no port, can only mean this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// admit refuses what a web page could send, and a request without the token.
func admit(w http.ResponseWriter, r *http.Request, token string) bool {
	origin, err := url.Parse(r.Header.Get("Origin"))
	scheme, offered, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case !IsLoopback((&url.URL{Host: r.Host}).Hostname()):
		refuse(w, http.StatusForbidden, fmt.Sprintf("the Host %q is not this machine", r.Host))
	case err != nil || origin.String() != "" && !IsLoopback(origin.Hostname()):
		refuse(w, http.StatusForbidden, fmt.Sprintf("the Origin %q is not this machine", r.Header.Get("Origin")))
	case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(offered), []byte(token)) != 1):
		w.Header().Set("WWW-Authenticate", `Bearer realm="mcpnap"`)
		refuse(w, http.StatusUnauthorized, "the bearer token is missing or wrong; see: mcpnap url NAME")
	default:
		return true
	}
	return false
}

// readBody returns the body as one line, which is what a stdio server reads.
func readBody(w http.ResponseWriter, r *http.Request) (string, bool) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
		return "", false
	}
	var body []byte
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= wire.MaxMessage {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxMessage))
	}
	_, tooLong := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLong:
		refuse(w, http.StatusRequestEntityTooLarge, new(wire.TooLongError).Error())
	case errors.Is(err, os.ErrDeadlineExceeded):
		refuse(w, http.StatusRequestTimeout, fmt.Sprint("the body did not end within the limit of ", bodyPatience))
	case err != nil:
		refuse(w, http.StatusBadRequest, "cannot read the body: "+err.Error())
	}
	return wire.OneLine(strings.TrimPrefix(string(body), "\uFEFF")), err == nil
}

// refuse ends the connection too, so that an unwanted body is never read.
func refuse(w http.ResponseWriter, status int, cause string) {
	w.Header().Set("Connection", "close")
	respond(w, status, wire.Error("", wire.CodeInvalidRequest, cause))
}
