package files

import (
	"maps"
	"regexp"
	"slices"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/source/files/admission"
)

// Other files reload while one is refused. If that one has an EdgePolicy, they
// must not open what it was written to protect.

const policyKind = "EdgePolicy"

var mentionsPolicy = regexp.MustCompile(`(?i)kind\W+edgepolicy|sluice\.dev/v\d`).Match

// noteLock takes an entry with the text of its section.
func (c *content) noteLock(e entry, text []byte) {
	garbled := e.ID.Kind == "" && e.Errors != nil || e.duplicates != nil
	if garbled && mentionsPolicy(text) || e.Lock != nil && len(e.Lock.Spec.TargetRefs) == 0 {
		c.obscure = true
	} else if e.Lock != nil {
		c.locks = append(c.locks, e.Lock)
	}
}

// obscure reports whether a file may have a policy whose targets cannot be read.
func (f *file) obscure() bool {
	unread := f.latest.size == 0 && len(f.latest.problems) > 0
	return f.latest.obscure || unread && (f.served.path == "" || f.served.locks != nil)
}

func (c *catalog) coverRefused(v *view) {
	for _, path := range v.paths {
		if f := c.files[path]; len(v.problems[path]) > 0 {
			for _, lock := range f.latest.locks {
				v.standIn(lock)
			}
			if f.obscure() {
				v.obscure = append(v.obscure, path)
			}
		}
	}
	if v.obscure != nil {
		c.freeze(v)
	}
}

// standIn serves a refused policy under another name, for the targets that no version
// in force protects. One that was not valid has only targets, and so closes them.
func (v *view) standIn(lock *api.EdgePolicy) {
	id, standIn := admission.ID{Kind: policyKind, Namespace: lock.Namespace, Name: lock.Name}, lock.DeepCopy()
	if inForce, ok := v.objects[id].object.(*api.EdgePolicy); ok && restricts(inForce.Spec) {
		standIn.Spec.TargetRefs = slices.DeleteFunc(standIn.Spec.TargetRefs, func(ref api.TargetRef) bool { return names(inForce.Spec, ref) })
	}
	if len(standIn.Spec.TargetRefs) == 0 {
		return
	}
	id.Name += " (refused)"
	if twin, ok := v.objects[id].object.(*api.EdgePolicy); ok {
		standIn.Spec = api.EdgePolicySpec{TargetRefs: append(twin.Spec.TargetRefs, standIn.Spec.TargetRefs...)}
	}
	standIn.Name = id.Name
	v.objects[id] = definition{id: id, object: standIn}
}

func restricts(spec api.EdgePolicySpec) bool {
	return spec.Access != nil || spec.BasicAuth != nil || spec.ExternalAuth != nil
}

func names(spec api.EdgePolicySpec, target api.TargetRef) bool {
	return slices.ContainsFunc(spec.TargetRefs, func(ref api.TargetRef) bool {
		return ref.Kind == target.Kind && ref.Name == target.Name && (ref.SectionName == "" || ref.SectionName == target.SectionName)
	})
}

// freeze lets through only what can open nothing: backends, certificates, passwords and new policies.
func (c *catalog) freeze(v *view) {
	passes := func(id admission.ID) bool {
		return slices.Contains([]string{"Service", "EndpointSlice", "Secret", "ConfigMap"}, id.Kind)
	}
	maps.DeleteFunc(v.objects, func(id admission.ID, _ definition) bool { return !passes(id) && id.Kind != policyKind })
	for id, d := range c.served {
		if !passes(id) {
			v.objects[id] = d
		}
	}
}
