// Package access holds what access checks need besides the request itself: password
// hashes, rate buckets, and the messages that pass to and from an authentication server.
package access

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tg123/go-htpasswd"
	"golang.org/x/net/http/httpguts"
)

// Past these costs one wrong password takes a processor for a second or more.
const (
	maxBcryptCost  = 14
	maxCryptRounds = 1_000_000
)

// hashFormat is one kind of hash. Its pattern's group, if it has one, is the cost.
type hashFormat struct {
	pattern     *regexp.Regexp
	parse       htpasswd.PasswdParser
	least, most int
}

var hashFormats = []hashFormat{
	{regexp.MustCompile(`^\$2[aby]\$(\d\d)\$[./A-Za-z0-9]{53}$`), htpasswd.AcceptBcrypt, 4, maxBcryptCost},
	{regexp.MustCompile(`^\$[56]\$(?:rounds=(\d+)\$)?[^$=]{1,16}\$(?:[./A-Za-z0-9]{43}){1,2}$`), htpasswd.AcceptCryptSha, 1000, maxCryptRounds},
	{pattern: regexp.MustCompile(`^\$(?:apr)?1\$[^$]{0,8}\$[./A-Za-z0-9]{22}$`), parse: htpasswd.AcceptMd5},
	{pattern: regexp.MustCompile(`^\{SHA\}[+/A-Za-z0-9]{27}=$`), parse: htpasswd.AcceptSha},
	{pattern: regexp.MustCompile(`^\{SSHA\}[+/A-Za-z0-9]{28,128}={0,2}$`), parse: htpasswd.AcceptSsha},
}

var errUnknownHash = errors.New("the password is not a bcrypt, apr1 or SHA hash; make one with htpasswd -B")

// ParseUsers reads an htpasswd file into each user's hash. Its errors quote nothing
// from the file, as they end up in status.
func ParseUsers(file []byte) (map[string]string, error) {
	users := map[string]string{}
	for i, line := range strings.Split(string(file), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := addUser(users, line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if len(users) == 0 {
		return nil, errors.New("there are no users")
	}
	return users, nil
}

func addUser(users map[string]string, line string) error {
	name, rest, found := strings.Cut(line, ":")
	hash, _, _ := strings.Cut(rest, ":") // a comment may follow
	switch {
	case !found || name == "":
		return errors.New("want NAME:HASH")
	case !httpguts.ValidHeaderFieldValue(name) || name != strings.TrimSpace(name):
		return errors.New("the name has a control character or ends in a space")
	case users[name] != "":
		return errors.New("an earlier line has the same name")
	}
	users[name] = hash
	_, err := parseHash(hash)
	return err
}

func parseHash(hash string) (htpasswd.EncodedPasswd, error) {
	for _, format := range hashFormats {
		groups := format.pattern.FindStringSubmatch(hash)
		if groups == nil {
			continue
		}
		if len(groups) > 1 && groups[1] != "" {
			if cost, err := strconv.Atoi(groups[1]); err != nil || cost < format.least || cost > format.most {
				return nil, fmt.Errorf("the hash's cost must be from %d to %d", format.least, format.most)
			}
		}
		if parsed, err := format.parse(hash); err == nil && parsed != nil { // its errors quote the hash
			return parsed, nil
		}
	}
	return nil, errUnknownHash
}
