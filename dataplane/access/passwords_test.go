package access

import (
	"encoding/base64"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane/message"
)

func readCredentials(value string) (c Credentials, ok bool) {
	ok = c.Read(&message.Head{Fields: []message.Field{{Name: "Authorization", Value: value}}})
	return c, ok
}

func FuzzCredentials(f *testing.F) {
	for _, text := range []string{"ann:a:b", ":", "ann", "a:" + strings.Repeat("x", maxCredentials-2), "a:" + strings.Repeat("x", maxCredentials)} {
		f.Add("basic " + base64.StdEncoding.EncodeToString([]byte(text)))
	}
	f.Fuzz(func(t *testing.T, value string) {
		c, ok := readCredentials(value)
		name, password, known := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth()
		if known && name != "" && len(value) < maxCredentials && (!ok || string(c.Name()) != name || string(c.password()) != password) {
			t.Errorf("%q should be %q and %q", value, name, password)
		}
	})
}

func TestOnlySuccessesAreRemembered(t *testing.T) {
	var p Passwords
	users := map[string]string{"ann": hashesOfSecret[0]}
	// The decoy for bob is ann's hash, which his password matches.
	for text, want := range map[string]bool{"ann:secret": true, "ann:wrong": false, "bob:secret": false} {
		c, _ := readCredentials("Basic " + base64.StdEncoding.EncodeToString([]byte(text)))
		result := make(chan bool)
		if !p.Submit(&Check{Users: users, Credentials: c, Done: func(matched bool) { result <- matched }}) || <-result != want || p.Remembers(users, &c) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
	if decoyFor(users, []byte("bob")) != users["ann"] {
		t.Error("an unknown user is checked against no real hash")
	}
}

func TestAFloodOfChecksDelaysOthersByOneTurn(t *testing.T) {
	var q checkQueue
	from := func(guard string, client int) *Check {
		return &Check{Guard: guard, Client: netip.AddrFrom4([4]byte{10, 0, byte(client >> 8), byte(client)})}
	}
	for i := range 20000 {
		q.push(from("one client", 0))
		q.push(from("many clients", i))
	}
	if q.size != maxClientChecks+maxGuardChecks {
		t.Fatalf("%d checks are queued", q.size)
	}
	neighbour, stranger := from("one client", 1), from("quiet", 0)
	if !q.push(neighbour) || !q.push(stranger) {
		t.Fatal("the flood has shut others out")
	}
	for turn := 1; q.size > 0; turn++ {
		if check := q.pop(); (check == neighbour || check == stranger) && turn > 4 {
			t.Errorf("%s had turn %d", check.Guard, turn)
		}
	}
	if len(q.guards.members) > 0 {
		t.Error("an empty queue still has members")
	}
}
