package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagValues are what a flag of any command completes to.
var flagValues = map[string][]string{
	"output":           {"text", "json"},
	"request":          {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"},
	"log-level":        {"debug", "info", "warn", "error"},
	"fast-path":        {"on", "off"},
	"admin":            {defaultAdmin, "off"},
	"address-mode":     {"service", "pool", "node"},
	"service-type":     {"LoadBalancer", "NodePort", "ClusterIP"},
	"ip-family-policy": {"SingleStack", "PreferDualStack", "RequireDualStack"},
}

var completeManifests = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)

// addCompletions has the shell offer files only where a command takes them.
func addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := completionOf(flag); complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // fails if the command has its own
			}
		})
	}
}

func completionOf(flag *pflag.Flag) cobra.CompletionFunc {
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case flagValues[flag.Name] != nil:
		return cobra.FixedCompletions(flagValues[flag.Name], cobra.ShellCompDirectiveNoFileComp)
	case flag.Name == "filename":
		return completeManifests
	case placeholder == "DIR" || flag.Name == "cgroup":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case placeholder == "PATH" || placeholder == "FILE":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return nil
}
