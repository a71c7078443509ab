//go:build e2e

package conformance

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"
)

// judge demands every feature and every test of a profile. It counts the tests
// itself, as a report calls a profile a success without those that never ran.
func judge(profile suite.ConformanceProfile, supported suite.FeaturesSet, report *confv1.ConformanceReport) (passed int, err error) {
	if missing := profile.ExtendedFeatures.Difference(supported); len(missing) > 0 {
		err = fmt.Errorf("the GatewayClass does not list %v", sets.List(missing))
	}
	var failed, skipped []string
	for _, status := range statuses(report, profile.Name) {
		passed += int(status.Passed)
		failed, skipped = append(failed, status.FailedTests...), append(skipped, status.SkippedTests...)
	}
	if want := countTests(profile); passed != want {
		err = errors.Join(err, fmt.Errorf("%d of %d tests passed; failed: %v; skipped: %v", passed, want, failed, skipped))
	}
	return passed, err
}

// statuses gives a profile's core and extended results, as far as there are any.
func statuses(report *confv1.ConformanceReport, name suite.ConformanceProfileName) []confv1.Status {
	i := slices.IndexFunc(report.ProfileReports, func(r confv1.ProfileReport) bool { return r.Name == string(name) })
	if i < 0 {
		return nil
	}
	if found := report.ProfileReports[i]; found.Extended != nil {
		return []confv1.Status{found.Core, found.Extended.Status}
	}
	return []confv1.Status{report.ProfileReports[i].Core}
}

func countTests(profile suite.ConformanceProfile) (count int) {
	all := profile.CoreFeatures.Union(profile.ExtendedFeatures)
	for _, test := range tests.ConformanceTests {
		if all.HasAll(test.Features...) {
			count++
		}
	}
	return count
}

func TestJudge(t *testing.T) {
	profile := suite.GatewayHTTPConformanceProfile
	verdict := func(supported suite.FeaturesSet, notRun int) error {
		core := confv1.Status{Result: confv1.Success, Statistics: confv1.Statistics{Passed: uint32(countTests(profile) - notRun)}}
		report := &confv1.ConformanceReport{ProfileReports: []confv1.ProfileReport{{Name: string(profile.Name), Core: core}}}
		_, err := judge(profile, supported, report)
		return err
	}
	require.NoError(t, verdict(profile.ExtendedFeatures, 0))
	require.ErrorContains(t, verdict(profile.ExtendedFeatures, 1), "tests passed")
	require.ErrorContains(t, verdict(profile.ExtendedFeatures.Clone().Delete(features.SupportHTTPRouteCORS), 0), "HTTPRouteCORS")
}
