package explain

import (
	"fmt"
	"strings"

	"sluice.dev/sluice/controller/translate"
)

// Warning is about a match that loses to another in a way that is probably not meant,
// or about a manifest that is ignored.
type Warning struct {
	// Type is "ignored", "shadowed" or, if the loser has a policy that the winner lacks, "unprotected".
	Type     string   `json:"type"`
	Rule     Rule     `json:"rule,omitzero"`
	Winner   Rule     `json:"winner,omitzero"`
	Policies []string `json:"policies,omitempty"`
	Message  string   `json:"message"`
}

// Warnings come in order of route and rule.
func (s *Site) Warnings() (warnings []Warning) {
	for _, shadow := range s.Shadows() {
		advantage := "names the host more closely"
		if !shadow.ByHostname {
			advantage = s.TieBreak(shadow.By, shadow.Rule)
		}
		warnings = append(warnings, warningOf(shadow, shadow.Match.String(), "%s never wins with %s: %s has the same match and "+advantage))
	}
	for _, detour := range s.Detours() {
		warnings = append(warnings, warningOf(detour.Shadow, detour.ByMatch.String(), "%s loses requests with %s to %s"))
	}
	for _, line := range s.Ignored {
		warnings = append(warnings, Warning{Type: "ignored", Message: line})
	}
	return warnings
}

func warningOf(shadow translate.Shadow, winningMatch, format string) Warning {
	w := Warning{Type: "shadowed", Rule: ruleOf(shadow.Rule, shadow.Match.String()), Winner: ruleOf(shadow.By, winningMatch), Policies: shadow.Bypassed}
	w.Message = fmt.Sprintf(format, w.Rule, winningMatch, w.Winner)
	if len(w.Policies) > 0 {
		w.Type = "unprotected"
		w.Message += ". Those requests do not pass EdgePolicy " + strings.Join(w.Policies, " or ")
	}
	return w
}
