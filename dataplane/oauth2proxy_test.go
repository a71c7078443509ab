package dataplane_test

import (
	"net"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane/config"
)

// startOAuth2Proxy runs one that signs ann in by its own form, and so needs no provider.
func startOAuth2Proxy(t *testing.T, gatewayHost string) *witness {
	users, address, nowhere := filepath.Join(t.TempDir(), "users"), unusedAddress(t), "http://"+unusedAddress(t).String()
	if err := os.WriteFile(users, []byte("ann:"+bcryptOf("secret")), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.Command("oauth2-proxy", "--http-address="+address.String(), "--htpasswd-file="+users,
		"--provider=github", "--login-url="+nowhere, "--redeem-url="+nowhere, "--validate-url="+nowhere, "--client-id=id", "--client-secret=secret",
		"--cookie-secret="+strings.Repeat("x", 32), "--cookie-secure=false", "--email-domain=*",
		"--upstream=static://202", "--reverse-proxy", "--set-xauthrequest", "--whitelist-domain="+gatewayHost)
	if err := command.Start(); err != nil {
		t.Fatalf("%v: .ci/tools installs it, and make puts it in PATH", err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	eventually(t, "oauth2-proxy listens", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})
	return &witness{address: address}
}

func TestSigningInWithOAuth2Proxy(t *testing.T) {
	app, r := newWitness(t, http1, nil), &routes{}
	g := startGateway(t, r)
	server := startOAuth2Proxy(t, g.address.String())
	auth := r.authServer(server)
	auth.Path, auth.FixedPath, auth.SignIn, auth.ReturnParameter = "/oauth2/auth", true, "/oauth2/sign_in", "rd"
	auth.RequestHeaders, auth.ResponseHeaders = []string{"Cookie"}, []string{"X-Auth-Request-User"}
	g.guard(r.toWitness("/", app, authenticatedBy(auth)).toWitness("/oauth2", server, config.Rule{}), nil)
	g.client.Jar = must(cookiejar.New(nil))

	const page = "/orders?state=open&page=2"
	g.wantGet(t, 401, page, "X-Auth-Request-User: root", "Cookie: _oauth2_proxy=forged")
	signIn := g.wantGet(t, 302, page, "Accept: text/html").Get("Location")
	form := url.Values{"username": {"ann"}, "password": {"secret"}}.Encode()
	header, _ := g.wantStatus(t, 302, g.requestFor("POST", signIn, strings.NewReader(form), "Content-Type: application/x-www-form-urlencoded"))
	wantFields(t, header, "Location: "+g.url(page))
	app.sawNothing(t)

	g.wantStatus(t, 200, g.requestFor("POST", page, unsized("order"), "X-Auth-Request-User: root", "X-Auth-Request-Email: root"))
	wantFields(t, app.next(t).Header, "X-Auth-Request-User: ann", "X-Auth-Request-Email: ")
}
