//go:build e2e

package test

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const monitored = "monitoring: {podMonitor: {enabled: true, labels: {release: kps}}, alerts: {enabled: true}, dashboard: {enabled: true}}\n"

func TestMonitoringAndTheAccessLogAreOffByDefault(t *testing.T) {
	// An upgrade with --reuse-values has neither key.
	for _, values := range []string{nodeMode, nodeMode + "monitoring: null\naccessLog: null"} {
		r := render(t, values)
		for _, key := range []string{"PodMonitor/sluice-node", "PrometheusRule/sluice-alerts", "ConfigMap/sluice-dashboard"} {
			equal(t, key, r[key], nil)
		}
		checkArgs(t, r.pods(t)["node"], "--admin=127.0.0.1:9901")
		equal(t, "logs requests", strings.Contains(string(r["DaemonSet/sluice-node"]), "access-log"), false)
	}
	node := render(t, "accessLog: {enabled: true, errorsOnly: true}").pods(t)["node"]
	checkArgs(t, node, "--access-log=stdout", "--access-log-errors-only=true", "--access-log-query=false")
}

func TestPodMonitorsFindTheAdminPort(t *testing.T) {
	for mode, values := range modes {
		r := render(t, values+monitored)
		for _, component := range []string{"node", "controller"} {
			var monitor struct {
				Spec struct{ PodMetricsEndpoints []struct{ Port string } }
			}
			document, pod := r["PodMonitor/sluice-"+component], r.pods(t)[component]
			must(t, yaml.Unmarshal(document, &monitor))
			equal(t, "the operator's label", metadata(t, document).Labels["release"], "kps")
			if port := monitor.Spec.PodMetricsEndpoints[0].Port; pod.Spec.HostNetwork {
				equal(t, mode+" port", port, "")
				checkArgs(t, pod, "--admin=[$(POD_IP)]:9901")
			} else {
				equal(t, mode+" port", port, pod.Spec.Containers[0].Ports[0].Name)
			}
			checkArgs(t, pod, "--probe-socket=/run/sluice/probe.sock")
		}
	}
}

func TestAlertsAndDashboardAreThePlainFiles(t *testing.T) {
	r := render(t, monitored)
	dashboard, err := os.ReadFile("../monitoring/dashboard.json")
	must(t, err)
	equal(t, "dashboard", strings.TrimSpace(get[corev1.ConfigMap](t, r, "sluice-dashboard").Data["sluice.json"]), strings.TrimSpace(string(dashboard)))

	alerts, err := os.ReadFile("../monitoring/alerts.yaml")
	must(t, err)
	var got, want struct{ Spec any }
	must(t, yaml.Unmarshal(r["PrometheusRule/sluice-alerts"], &got))
	must(t, yaml.Unmarshal(alerts, &want.Spec))
	equal(t, "alerts", got, want)
}
