package environ

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// Mask stands where a secret stood.
const Mask = "***"

// minSecret is the length below which a value is not searched for in free
// text, where it would match by chance.
const minSecret = 6

var (
	credentialWords = set("KEY KEYS PAT PASS PW AUTH AUTHORIZATION BEARER COOKIE DSN JWT SIG SIGNATURE")
	credentialParts = strings.Fields("TOKEN SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL APIKEY ACCESSKEY PRIVATEKEY")
	tokenPrefixes   = strings.Fields("sk- sk_ ghp_ gho_ github_pat_ glpat- xoxb- xoxp- sbp_ ntn_ ctx7sk- tvly- figd_ AKIA eyJ")
)

// IsCredential reports whether the name of a variable or flag suggests a secret.
func IsCredential(name string) bool {
	if name == "SSH_AUTH_SOCK" {
		return false
	}
	name = strings.ToUpper(name)
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' || r == '.' }) {
		if credentialWords[word] {
			return true
		}
	}
	return slices.ContainsFunc(credentialParts, func(part string) bool { return strings.Contains(name, part) })
}

// Redact returns argv with whatever looks secret masked.
func Redact(argv []string) []string {
	shown := slices.Clone(argv)
	for i := range argv {
		for _, secret := range secretsOfArg(argv, i) {
			at := strings.LastIndex(shown[i], secret)
			if at >= 0 {
				shown[i] = shown[i][:at] + Mask + shown[i][at+len(secret):]
			}
		}
	}
	return shown
}

func secretsOfArg(argv []string, i int) []string {
	arg, previous := argv[i], ""
	if i > 0 {
		previous = argv[i-1]
	}
	name, value, assigns := strings.Cut(arg, "=")
	afterFlag := strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=")
	switch {
	case arg == "":
		return nil
	case afterFlag && IsCredential(previous) && !strings.HasPrefix(arg, "--"):
		return []string{arg}
	case assigns && value != "" && !strings.ContainsAny(name, ":/ ") && (previous == "-e" || previous == "--env" || IsCredential(name)):
		return []string{value}
	case name == "--env" || name == "-e":
		return secretsOfArg([]string{name, value}, 1)
	}
	return secretsOfText(arg)
}

// secretsOfText looks into one value: a header, a JSON object, a shell command
// or a URL.
func secretsOfText(text string) []string {
	var secrets []string
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\"'{},;", r) })
	words = slices.DeleteFunc(words, func(word string) bool { return word == ":" })
	for i, word := range words {
		name, value, _ := strings.Cut(word, "=")
		header, headerValue, _ := strings.Cut(word, ":")
		switch {
		case strings.Contains(word, "://"):
			secrets = append(secrets, secretsOfURL(word)...)
		case word == "Bearer" || word == "Basic" || headerValue == "Bearer":
		case i > 0 && IsCredential(strings.TrimSuffix(words[i-1], ":")) && !strings.ContainsAny(words[i-1], "=/"),
			i > 0 && (words[i-1] == "Basic" || strings.HasSuffix(words[i-1], "Bearer")),
			len(word) > 16 && slices.ContainsFunc(tokenPrefixes, func(p string) bool { return strings.HasPrefix(word, p) }):
			secrets = append(secrets, word)
		case value != "" && IsCredential(name):
			secrets = append(secrets, value)
		case headerValue != "" && IsCredential(header) && !strings.Contains(header, "/"):
			secrets = append(secrets, headerValue)
		}
	}
	return secrets
}

func secretsOfURL(text string) []string {
	var secrets []string
	_, rest, _ := strings.Cut(text, "://")
	rest, query, _ := strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(authority, "@"); at > 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		secrets = append(secrets, cmp.Or(password, user))
	}
	for segment := range strings.SplitSeq(path, "/") {
		// Hosted servers put the key in the path.
		if len(segment) >= 24 && strings.ContainsAny(segment, "0123456789") && !strings.Contains(segment, ".") {
			secrets = append(secrets, segment)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); value != "" && IsCredential(name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// HoldsSecret reports whether a variable is a credential by its name, or holds
// a URL with one.
func HoldsSecret(name, value string) bool {
	return IsCredential(name) || strings.Contains(value, "://") && len(secretsOfURL(value)) > 0
}

// Secrets is text that must not be shown or stored.
type Secrets []string

// FindSecrets returns the secrets of a command and its environment, with the
// values of the variables named in also.
func FindSecrets(argv []string, env Env, also []string) Secrets {
	var found Secrets
	for i := range argv {
		found = append(found, secretsOfArg(argv, i)...)
	}
	for name, value := range env.All {
		if IsCredential(name) || slices.Contains(also, name) {
			found = append(found, value)
		}
		if strings.Contains(value, "://") {
			found = append(found, secretsOfURL(value)...)
		}
	}
	for _, secret := range found {
		if decoded, err := url.PathUnescape(secret); err == nil && decoded != secret {
			found = append(found, decoded)
		}
	}
	found = slices.DeleteFunc(found, func(s string) bool { return len(s) < minSecret })
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) }) // one may contain another
	return found
}

// In reports whether text contains one of the secrets.
func (s Secrets) In(text string) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return strings.Contains(text, secret) })
}

// Hide returns text with the secrets masked.
func (s Secrets) Hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, Mask)
	}
	return text
}
