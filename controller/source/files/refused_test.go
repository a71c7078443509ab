package files

import (
	"os"
	"strings"
	"testing"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/source/files/admission"
)

const closed = "access: {allow: []}"

// lockOn gives a policy named lock for the routes in a list with spaces between.
func lockOn(list, fields string) string {
	refs := "{kind: HTTPRoute, name: " + strings.ReplaceAll(list, " ", "}, {kind: HTTPRoute, name: ") + "}"
	return "---\napiVersion: sluice.dev/v1alpha1\nkind: EdgePolicy\nmetadata: {name: lock}\nspec:\n  targetRefs: [" + refs + "]\n  " + fields + "\n"
}

func (s *stepper) standsIn(target string, keepsChecks bool) {
	s.Helper()
	spec := s.source.catalog.served[admission.ID{Kind: "EdgePolicy", Namespace: "default", Name: "lock (refused)"}].object.(*api.EdgePolicy).Spec
	if len(spec.TargetRefs) != 1 || string(spec.TargetRefs[0].Name) != target || keepsChecks != (spec.Access != nil) {
		s.Errorf("the stand-in is %+v", spec)
	}
}

func TestARefusedPolicyStillCoversItsTargets(t *testing.T) {
	for name, text := range map[string]string{
		"misspelt field": lockOn("admin", "acess: {allow: []}\n  limits: {requestBodySize: 1}"),
		"bad value":      lockOn("admin", "access: {allow: [nowhere]}"),
		"misspelt kind":  strings.Replace(lockOn("admin", closed), "EdgePolicy", "EdgePolcy", 1),
		"bad neighbour":  lockOn("admin", closed) + routes("x=BAD"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			write(t, "d/lock.yaml", text)
			write(t, "d/c.yaml", routes("c=new admin=new"))
			s.after(0, "lock (refused) admin=new c=new")
			s.standsIn("admin", name == "bad neighbour")
			s.staysQuiet()
			write(t, "d/lock.yaml", lockOn("admin", closed))
			s.after(0, "")
			s.after(grace, "lock -lock (refused)")
		})
	}
}

func TestARefusedPolicyClosesNoMoreThanItMust(t *testing.T) {
	s := newStepper(t)
	write(t, "d/lock.yaml", lockOn("a", "rateLimits: [{requests: 0}]"))
	s.staysQuiet()
	write(t, "d/lock.yaml", lockOn("a", closed))
	s.after(0, "lock")
	write(t, "d/lock.yaml", lockOn("a", "acess: {allow: []}"))
	s.staysQuiet()
	write(t, "d/lock.yaml", lockOn("a b", "acess: {allow: []}"))
	s.after(0, "lock (refused)")
	s.standsIn("b", false)
}

func TestAPolicyWhoseNameIsTakenStillCoversItsTargets(t *testing.T) {
	s := newStepper(t)
	write(t, "d/lock.yaml", lockOn("a", closed))
	s.after(0, "lock")
	write(t, "d/copy.yaml", lockOn("b", closed))
	s.after(0, "lock (refused)")
	s.standsIn("b", true)
}

func TestRoutesWaitForAPolicyWhoseTargetsCannotBeRead(t *testing.T) {
	const service = "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}\n"
	for name, text := range map[string]string{
		"syntax":          lockOn("admin", "access: {"),
		"misspelt list":   strings.Replace(lockOn("admin", closed), "targetRefs", "targetRef", 1),
		"misspelt target": strings.Replace(lockOn("admin", closed), "HTTPRoute", "HttpRoute", 1),
		"other namespace": strings.Replace(lockOn("admin", closed), "admin", "admin, namespace: shop", 1),
		"repeated list":   lockOn("admin", closed+"\n  targetRefs: [{kind: HTTPRoute, name: a}]"),
		"no separator":    lockOn("admin", closed) + strings.TrimPrefix(routes("x=new"), "---\n"),
		"unreadable":      "",
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			if write(t, "d/lock.yaml", text); text == "" {
				relink(t, "nowhere", "d/lock.yaml")
			}
			write(t, "d/c.yaml", routes("admin=new")+service)
			s.after(0, "web")
			s.staysQuiet()
			s.logged(1, "routes and policies wait")
			check(t, os.Remove("d/lock.yaml"))
			write(t, "d/lock.yaml", lockOn("admin", closed))
			s.after(0, "")
			s.after(grace, "lock admin=new -c")
		})
	}
}

func TestFilesInErrorAreCounted(t *testing.T) {
	s := newStepper(t)
	for _, step := range []struct {
		text string
		want int
	}{{"{", 1}, {routes("c=old"), 0}} {
		write(t, "d/c.yaml", step.text)
		if s.staysQuiet(); s.source.InError() != step.want {
			t.Errorf("%q: %d files are in error, want %d", step.text, s.source.InError(), step.want)
		}
	}
}

func TestAFailedSaveDoesNotEndARefusedPolicy(t *testing.T) {
	s := newStepper(t)
	write(t, "d/lock.yaml", lockOn("a", "acess: {allow: []}"))
	s.after(0, "lock (refused)")
	write(t, "d/lock.yaml", "")
	s.staysQuiet()
}
