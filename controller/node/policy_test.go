package node

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

func usersIn(secret, user string) objects.Change {
	return objects.Change{Object: &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: edge.Namespace, Name: secret},
		Data:       map[string][]byte{api.UsersKey: []byte(user + ":{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=")},
	}}
}

func lockWith(secret gatewayv1.ObjectName, access *api.Access) objects.Change {
	return objects.Change{Object: &api.EdgePolicy{ObjectMeta: metav1.ObjectMeta{Namespace: edge.Namespace, Name: "lock"}, Spec: api.EdgePolicySpec{
		TargetRefs: []api.TargetRef{{Kind: "Gateway", Name: "edge"}}, Access: access, BasicAuth: &api.BasicAuth{SecretRef: api.SecretRef{Name: secret}},
	}}}
}

// expectUser takes "" for a listener that is closed.
func (m *machine) expectUser(user string) {
	m.t.Helper()
	listener, _ := m.served.Ports[0].Listeners.Lookup("")
	if guard := listener.Policy.Guards[0]; guard.Invalid != (user == "") || !guard.Invalid && guard.Basic.Users[user] == "" {
		m.t.Fatalf("serving %+v, want the user %q", guard, user)
	}
}

func TestOnlyAMoveToAnotherSecretWaitsForItsCopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t)
		m.deliver(gateway, placement)
		m.deliver(lockWith("old", nil))
		m.expectUser("")
		m.deliver(usersIn("old", "ann"))
		m.deliver(usersIn("old", "bob"))
		m.expectUser("bob")

		m.deliver(lockWith("new", nil), deleted(usersIn("old", "bob")))
		m.expectUser("bob")
		m.deliver(usersIn("new", "cat"))
		m.expectUser("cat")

		m.deliver(lockWith("absent", &api.Access{Allow: []api.Network{}}))
		m.expectUser("")
		m.deliver(lockWith("new", nil), deleted(usersIn("new", "cat")))
		pass(copyPatience + time.Second)
		m.expectUser("")
	})
}
