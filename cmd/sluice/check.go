package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/source/files"
	"sluice.dev/sluice/controller/translate"
)

func checkCommand() *cobra.Command {
	manifests := &fileFlags{}
	cmd := &cobra.Command{
		Use:   "check -f PATH...",
		Short: "Validate manifests and print each object's conditions",
		Long: `Validate manifests as the API server would, and print the conditions that
"sluice serve" would give each Gateway and route. Exit with 1 if a file is
invalid, if a condition is bad (marked "!"), or if there is no Gateway.`,
		Example: `  sluice check -f deploy/examples
  sluice check -f gateway.yaml --backend web=127.0.0.1:3000
  helm template ./chart | sluice check -f -`,
		RunE: func(cmd *cobra.Command, _ []string) error { return checkFiles(cmd, manifests) },
	}
	manifests.addTo(cmd)
	return cmd
}

func checkFiles(cmd *cobra.Command, manifests *fileFlags) error {
	options, err := manifests.options(cmd.Context())
	if err != nil {
		return err
	}
	loaded, err := files.Load(manifests.paths)
	if err != nil {
		return err
	}
	changes := make([]objects.Change, len(loaded))
	for i, object := range loaded {
		changes[i].Object = object
	}
	translator := translate.New(options)
	translator.Apply(changes)
	reports := translator.Report()
	return errors.Join(printReports(cmd.OutOrStdout(), reports), judge(reports))
}

func printReports(w io.Writer, reports []translate.ObjectReport) error {
	out := bufio.NewWriter(w)
	headings, marks := map[bool]string{true: "OK", false: "NOT OK"}, map[bool]string{true: " ", false: "!"}
	for _, report := range reports {
		fmt.Fprintf(out, "%s %s: %s\n", report.Kind, path.Join(report.Namespace, report.Name), headings[report.OK()])
		for _, condition := range report.Conditions {
			fmt.Fprintf(out, "  %s %s\n", marks[condition.OK()], files.Printable(condition.String()))
		}
	}
	return out.Flush()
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
