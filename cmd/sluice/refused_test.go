package main

import (
	"strings"
	"testing"
)

func TestARefusedPolicyFileOpensNoRoute(t *testing.T) {
	folder, address, admin := t.TempDir(), freeAddress(t), freeAddress(t)
	write(t, folder, "gateway.yaml", gateway(address))
	p := start(t, "serve", "-f", folder, "--admin", admin, "--backend", "web="+startBackend(t, answers("web")))
	p.await("listening")
	awaitAnswer := func(url, want string) {
		p.eventually(url+" to give "+want, func() bool { return strings.Contains(get(url), want) })
	}

	write(t, folder, "lock.yaml", strings.Replace(lockOn("name: admin"), "access", "acess", 1))
	awaitAnswer("http://"+admin+"/metrics", "sluice_files_in_error 1")
	write(t, folder, "routes.yaml", route("admin", "/admin", "web")+route("shop", "/shop", "web"))
	awaitAnswer("http://"+address+"/shop", "200 OK web")
	expectText(t, get("http://"+address+"/admin"), "500 ")

	write(t, folder, "lock.yaml", lockOn("name: admin"))
	awaitAnswer("http://"+address+"/admin", "403 ")
	awaitAnswer("http://"+admin+"/metrics", "sluice_files_in_error 0")
}
