package access

import (
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

// hashesOfSecret were made by OpenSSL.
var hashesOfSecret = []string{
	"$apr1$abcdefgh$h9FWgUz3n9YxylKLlR5SQ/",
	"$1$abc$iCQ2D3nhptRYi27fDYv2s1",
	"$5$abcd$BgCbKzckrgGdFcL/gWllSOkKJCXQV5rwJeTh9xnsJ1D",
	"$6$rounds=1000$abcd$r2.ruxXy.fi1haF8SbfCP8.URrOuvrx1HJt7o063BaRmwl3JfohPs90TlqDYxm/T8/6dje3xOqEfIlZqXARPG1",
	"{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ=",
	"{SSHA}gVK8WC9YyFT1gMsQHTGCgT3sSv5zYWx0",
}

func TestEveryFormatMatchesItsPasswordAlone(t *testing.T) {
	made, _ := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	for _, hash := range append([]string{string(made), "$2y" + string(made[3:])}, hashesOfSecret...) {
		users, err := ParseUsers([]byte("# staff\r\n\r\nann:" + hash + ":Ann\r\nbob:" + hash + "\r\n"))
		if err != nil || len(users) != 2 || !matches(users["ann"], "secret") || !matches(users["bob"], "secret") || matches(hash, "Secret") || matches(hash, hash) {
			t.Errorf("%s: got %v, %v", hash, users, err)
		}
	}
}

func TestBadFilesAreRefusedWithoutBeingQuoted(t *testing.T) {
	good, tail := hashesOfSecret[0], strings.Repeat("hunter2x", 7)
	for line, want := range map[string]string{
		"hunter2":                 "NAME:HASH",
		":" + good:                "NAME:HASH",
		"bob:hunter2":             "not a bcrypt",
		"bob:":                    "not a bcrypt",
		"bob:{SHA}hunter2":        "not a bcrypt",
		"bob:$2y$31$" + tail[:53]: "cost",
		"ann:" + good:             "same name",
		"b\x00b:" + good:          "control",
		"bob:$5$rounds=999999999$salt$" + tail[:43]: "cost",
	} {
		_, err := ParseUsers([]byte("ann:" + good + "\n" + line))
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", line, err)
		}
	}
	if _, err := ParseUsers([]byte("# nobody\n")); err == nil {
		t.Error("a file with no users was accepted")
	}
}

func FuzzParseUsers(f *testing.F) {
	for _, hash := range hashesOfSecret {
		f.Add([]byte("ann:" + hash + "\n"))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		users, err := ParseUsers(file)
		if (err == nil) != (len(users) > 0) {
			t.Fatalf("got %v and %v", users, err)
		}
		for name, hash := range users {
			if !strings.Contains(string(file), name+":"+hash) || strings.ContainsAny(name, "\r\n:") {
				t.Errorf("got the user %q with %q", name, hash)
			}
		}
	})
}
