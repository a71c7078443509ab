//go:build e2e

package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	upstream "sigs.k8s.io/gateway-api/conformance"
	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/flags"
	"sigs.k8s.io/gateway-api/conformance/utils/kubernetes"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/yaml"
)

var profiles = []suite.ConformanceProfile{
	suite.GatewayHTTPConformanceProfile,
	suite.GatewayGRPCConformanceProfile,
	suite.GatewayTLSConformanceProfile,
	suite.GatewayTCPConformanceProfile,
	suite.GatewayUDPConformanceProfile,
}

func TestConformance(t *testing.T) {
	options := chooseOptions(t)
	// The suite reads the class's features at once, so they must be there by then.
	kubernetes.GWCMustHaveAcceptedConditionTrue(t, options.Client, options.TimeoutConfig, options.GatewayClassName)
	s, err := suite.NewConformanceTestSuite(options)
	require.NoError(t, err)

	s.Setup(t, tests.ConformanceTests)
	if options.RunTest == "" {
		t.Cleanup(func() { conclude(t, s, options.ReportOutputPath) }) // after the parallel tests
	}
	require.NoError(t, s.Run(t, tests.ConformanceTests))
}

// chooseOptions names no feature, so the suite takes them from the GatewayClass.
// The report's url and contact stay empty unless the suite's flags give them.
func chooseOptions(t *testing.T) suite.ConformanceOptions {
	options := upstream.DefaultOptions(t)
	if options.GatewayClassName == flags.DefaultGatewayClassName {
		options.GatewayClassName = "sluice"
	}
	options.Implementation.Organization = cmp.Or(options.Implementation.Organization, "Sluice")
	options.Implementation.Project = cmp.Or(options.Implementation.Project, "sluice")
	for _, profile := range profiles {
		options.ConformanceProfiles = append(options.ConformanceProfiles, profile.Name)
	}
	for _, addresses := range [][]gatewayv1.GatewaySpecAddress{options.UsableNetworkAddresses, options.UnusableNetworkAddresses} {
		require.NotEmpty(t, addresses, "give -usable-address, from Sluice's static pool, and -unusable-address, from outside its pools")
	}
	return options
}

// conclude writes the report, whatever it says, and fails unless it is perfect.
func conclude(t *testing.T, s *suite.ConformanceTestSuite, path string) {
	report, err := s.Report()
	require.NoError(t, err)
	slices.SortFunc(report.ProfileReports, func(a, b confv1.ProfileReport) int { return cmp.Compare(a.Name, b.Name) })
	if path != "" {
		text, err := yaml.Marshal(report)
		require.NoError(t, errors.Join(err, os.WriteFile(path, text, 0o644)))
	}
	for _, profile := range profiles {
		passed, err := judge(profile, s.SupportedFeatures, report)
		fmt.Printf("%s: %d tests passed\n", profile.Name, passed)
		if err != nil {
			t.Errorf("%s: %v", profile.Name, err)
		}
	}
}
