package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane/proxy"
)

// BackendHint is for a Service that files lack.
const BackendHint = "from files, give a Service its address with --backend NAME=HOST:PORT"

// nextRule is where a condition's message passes from one rule's fault to the next.
var nextRule = regexp.MustCompile(`; (rules\[\d+\])`)

func (v *visit) ruleFaults() (faults []string) {
	if v.Rule == nil {
		return nil
	}
	var lacksService bool
	for _, c := range v.site.faults(translate.RouteID(v.Rule)) {
		for fault := range strings.SplitSeq(nextRule.ReplaceAllString(c.Message, "\x00$1"), "\x00") {
			if strings.Contains(fault, fmt.Sprintf("rules[%d]", v.Rule.Index)) && !slices.Contains(faults, fault) {
				faults = append(faults, fault)
				lacksService = lacksService || c.Reason == string(gatewayv1.RouteReasonBackendNotFound)
			}
		}
	}
	if faults, _ = bounded(faults, maxNotes-1); lacksService && v.site.written == nil {
		faults = append(faults, BackendHint)
	}
	return faults
}

// policyFaults are of the policies that the request meets. An invalid one shows its own.
func (v *visit) policyFaults() (faults []string) {
	for _, verdict := range v.Verdicts {
		if !verdict.Invalid {
			for _, fault := range v.faultsOfPolicy(verdict.Name) {
				faults = append(faults, kindEdgePolicy+" "+verdict.Name+": "+fault)
			}
		}
	}
	return faults
}

// strayPolicies name something that is not there, and so may have been meant for this request.
func (v *visit) strayPolicies() (notes []string) {
	if v.Rule == nil {
		return nil
	}
	near := []string{translate.RouteID(v.Rule).Namespace, idNamed("Gateway", v.port.Gateway).Namespace}
	for _, policy := range v.site.policies {
		name := policy.Namespace + "/" + policy.Name
		if !slices.Contains(near, policy.Namespace) || slices.ContainsFunc(v.Verdicts, func(met proxy.Verdict) bool { return met.Name == name }) {
			continue
		}
		for _, ref := range policy.Spec.TargetRefs {
			target := translate.ID{Kind: ref.Kind, Namespace: policy.Namespace, Name: string(ref.Name)}
			if _, ours := v.site.ReportOf(target); !ours {
				notes = append(notes, fmt.Sprintf("EdgePolicy %s names %s %s/%s, which is missing or not Sluice's", name, target.Kind, target.Namespace, target.Name))
			}
		}
	}
	return notes
}
