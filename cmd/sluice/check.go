package main

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/explain"
	"sluice.dev/sluice/controller/translate"
)

func checkCommand() *cobra.Command {
	manifests := &fileFlags{}
	var output outputFormat
	cmd := &cobra.Command{
		Use:   "check -f PATH...",
		Short: "Validate manifests and print each object's conditions",
		Long: `Validate manifests as the API server would, and print the conditions that
"sluice serve" would give each Gateway and route. Exit with 1 if a file is
invalid, if a condition is bad (marked "!"), or if there is no Gateway.
Warn, without failing, of a match that an identical one always beats, of a
rule whose policy a client can get round, and of Ingresses and other gateways'
policies, which Sluice ignores.`,
		Example: `  sluice check -f deploy/examples
  sluice check -f gateway.yaml --backend web=127.0.0.1:3000
  helm template ./chart | sluice check -f -
  sluice check -f manifests -o json | jq -e '.warnings == []'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := checkFiles(cmd, manifests)
			result.OK, result.Errors = err == nil, errorLines(err)
			return errors.Join(output.print(cmd, result, result.printText), err)
		},
	}
	manifests.addTo(cmd)
	output.addTo(cmd)
	return cmd
}

// checkResult is described in docs/cli.md, as are its parts.
type checkResult struct {
	OK       bool              `json:"ok"`
	Errors   []string          `json:"errors"`
	Objects  []checkedObject   `json:"objects"`
	Warnings []explain.Warning `json:"warnings"`
}

type checkedObject struct {
	Kind       string             `json:"kind"`
	Namespace  string             `json:"namespace,omitempty"`
	Name       string             `json:"name"`
	OK         bool               `json:"ok"`
	Conditions []checkedCondition `json:"conditions"`
}

type checkedCondition struct {
	Scope   string `json:"scope,omitempty"`
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	OK      bool   `json:"ok"`
	text    string
}

func checkFiles(cmd *cobra.Command, manifests *fileFlags) (checkResult, error) {
	result := checkResult{Objects: []checkedObject{}, Warnings: []explain.Warning{}}
	site, err := manifests.load(cmd.Context())
	if err != nil {
		return result, err
	}
	reports := site.Report()
	for _, report := range reports {
		result.Objects = append(result.Objects, checkedFrom(report))
	}
	result.Warnings = append(result.Warnings, site.Warnings()...)
	return result, judge(reports)
}

func checkedFrom(report translate.ObjectReport) checkedObject {
	object := checkedObject{Kind: report.Kind, Namespace: report.Namespace, Name: report.Name, OK: report.OK()}
	for _, c := range report.Conditions {
		object.Conditions = append(object.Conditions, checkedCondition{c.Scope, c.Type, string(c.Status), c.Reason, c.Message, c.OK(), c.String()})
	}
	return object
}

func (r checkResult) printText(line printLine) {
	headings, marks := map[bool]string{true: "OK", false: "NOT OK"}, map[bool]string{true: " ", false: "!"}
	for _, object := range r.Objects {
		line("%s %s: %s", object.Kind, path.Join(object.Namespace, object.Name), headings[object.OK])
		for _, condition := range object.Conditions {
			line("  %s %s", marks[condition.OK], condition.text)
		}
	}
	if slices.ContainsFunc(r.Objects, checkedObject.lacksBackend) {
		line("hint: %s", explain.BackendHint)
	}
	for _, warning := range r.Warnings {
		line("warning: %s", warning.Message)
	}
}

func (o checkedObject) lacksBackend() bool {
	return slices.ContainsFunc(o.Conditions, func(c checkedCondition) bool { return c.Reason == "BackendNotFound" })
}

func judge(reports []translate.ObjectReport) error {
	bad, hasGateway := 0, false
	for _, report := range reports {
		hasGateway = hasGateway || report.Kind == "Gateway"
		if !report.OK() {
			bad++
		}
	}
	switch {
	case !hasGateway:
		return errors.New("the manifests have no Gateway (subfolders are not read)")
	case bad > 0:
		return fmt.Errorf("not OK: %d of %d objects", bad, len(reports))
	}
	return nil
}
