package interop

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	pb "google.golang.org/grpc/interop/grpc_testing"
)

const (
	alertsFile    = "../chart/monitoring/alerts.yaml"
	dashboardFile = "../chart/monitoring/dashboard.json"
)

func promtool(t *testing.T, arguments ...string) *exec.Cmd {
	return tool(t, "promtool", "prometheus", arguments...)
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	output(t, promtool(t, "check", "rules", "--lint-fatal", alertsFile))
	output(t, promtool(t, "test", "rules", "testdata/alert-tests.yaml"))
}

func TestEveryQueryFindsDataInPrometheus(t *testing.T) {
	t.Parallel()
	node, traffic := troubledNode(t)
	controller := lonelyController(t)
	p := startPrometheus(t, node, controller)
	for _, query := range slices.Concat(dashboardQueries(t), p.alertQueries(t), canaryQueries(t)) {
		eventually(t, func() error {
			traffic()
			return p.findsData(query)
		})
		for _, name := range regexp.MustCompile(`\b(sluice|process)_\w+\b[^(]`).FindAllString(query+" ", -1) {
			must(t, p.findsData(name[:len(name)-1]))
		}
	}
	for _, s := range []*sluice{node, controller} {
		check := promtool(t, "check", "metrics")
		check.Stdin = strings.NewReader(infallible(s.ask("/metrics")))
		output(t, check)
	}
}

// troubledNode has something of everything to report, once its traffic has run.
func troubledNode(t *testing.T) (_ *sluice, traffic func()) {
	site, stream := newSite(t), tunnel{kind: "TCPRoute"}.manifests(t, func(s stream) { _, _ = io.WriteString(s, "hello") })
	_, grpcPort := h2c.grpcBackend(t, newEchoService(), tuning{})
	m := manifests{
		Listeners: append(site.Listeners, stream.Listeners...),
		Services:  append(site.Services, stream.Services[0], service{Name: "dead", Ports: []port{newPort(), newPort()}}, service{Name: "grpc", Ports: []port{grpcPort}}),
		Routes: append(site.Routes, stream.Routes[0],
			route{Kind: "HTTPRoute", Service: "dead", Match: "{path: {value: /dead}}"},
			route{Kind: "HTTPRoute", Service: "missing", Match: "{path: {value: /missing}}"},
			route{Kind: "GRPCRoute", Service: "grpc", Hostname: "grpc.test"}),
	}
	for i := range m.Routes {
		if m.Routes[i].Kind == "HTTPRoute" {
			m.Routes[i].Hostname = "a.test" // or they would take the GRPCRoute's
		}
	}
	s := serveCommand(t, m)
	s.start(t)
	s.await(t, "/readyz")
	client, grpcClient := http1.client(t, nil, tuning{}), h2c.grpcClient(t, site.cleartext.Port, tuning{})
	return s, func() {
		for _, path := range []string{"/" + http1.name + "/hello", "/dead", "/nowhere"} {
			must(t, visit(client, http1.url(site.cleartext.Port)+path, "hi"))
		}
		_, err := grpcClient.UnaryCall(t.Context(), &pb.SimpleRequest{}, grpc.CallAuthority("grpc.test"))
		must(t, err)
		_ = visit(client, http1.url(site.secure.Port), "") // fails, for want of TLS
		conn := infallible(dialStream(stream.Listeners[0]))
		defer conn.Close()
		must(t, conn.CloseWrite())
		equal(t, "the stream", string(infallible(io.ReadAll(conn))), "hello")
	}
}

// lonelyController has metrics, but no API server.
func lonelyController(t *testing.T) *sluice {
	kubeconfig := writeFile(t, `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "http://%s"}}]}`, newPort().address())
	s := command("controller", "--kubeconfig", kubeconfig, "--namespace", "sluice-system")
	s.start(t)
	s.await(t, "/healthz")
	return s
}

func writeFile(t *testing.T, format string, arguments ...any) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, fmt.Appendf(nil, format, arguments...), 0o600))
	return path
}

// dashboardQueries are as Grafana sends them when all Gateways and routes are chosen.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	text := strings.NewReplacer("$gateway", ".*", "$route", ".*", "$__rate_interval", "1m").Replace(string(infallible(os.ReadFile(dashboardFile))))
	must(t, json.Unmarshal([]byte(text), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).ReplaceAllString(variable.Query, `count_values("n", $1) by ($2)`))
		}
	}
	equal(t, "the dashboard has queries", len(queries) > 20, true)
	return queries
}

// canaryQueries are the manual's.
func canaryQueries(t *testing.T) (queries []string) {
	manual := strings.ReplaceAll(string(infallible(os.ReadFile(checkout+"/docs/metrics.md"))), "shop/web-canary", "default/grpc")
	for _, block := range regexp.MustCompile("(?s)```promql\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		queries = append(queries, block[1])
	}
	equal(t, "queries in the manual", len(queries), 3)
	return queries
}

type prometheus struct{ port }

func startPrometheus(t *testing.T, node, controller *sluice) prometheus {
	config := writeFile(t, `
global: {scrape_interval: 200ms}
rule_files: [%q]
scrape_configs:
  - {job_name: sluice-node, static_configs: [{targets: [%q]}]}
  - {job_name: sluice-controller, static_configs: [{targets: [%q]}]}
`, infallible(filepath.Abs(alertsFile)), node.admin.address(), controller.admin.address())
	p := prometheus{newPort()}
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file", config, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", p.address())
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it was killed
	eventually(t, func() error { return p.findsData("vector(1)") })
	return p
}

func (p prometheus) get(page string, data any) error {
	response, err := (&http.Client{Timeout: patience}).Get("http://" + p.address() + "/api/v1/" + page)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply := struct {
		Error string
		Data  any
	}{Data: data}
	if err = json.NewDecoder(response.Body).Decode(&reply); err == nil && reply.Error != "" {
		return errors.New(reply.Error)
	}
	return err
}

// findsData wants a sample that is a number.
func (p prometheus) findsData(query string) error {
	var data struct{ Result []struct{ Value [2]any } }
	if err := p.get("query?query="+url.QueryEscape(query), &data); err != nil {
		return fmt.Errorf("%s: %w", query, err)
	}
	for _, sample := range data.Result {
		if sample.Value[1] != "NaN" {
			return nil
		}
	}
	return fmt.Errorf("%s finds no data", query)
}

// alertQueries gives each alert's expression. Those whose trouble this test does not
// cause come without their threshold.
func (p prometheus) alertQueries(t *testing.T) (queries []string) {
	var data struct {
		Groups []struct {
			Rules []struct{ Name, Query string }
		}
	}
	must(t, p.get("rules", &data))
	calm := regexp.MustCompile(`^Sluice(Down|FilesInError|PortUnavailable|Overloaded|Panicked|AccessLogDropping)$`)
	for _, rule := range data.Groups[0].Rules {
		if calm.MatchString(rule.Name) {
			rule.Query = regexp.MustCompile(` (>|==) 0$`).ReplaceAllString(rule.Query, "")
		}
		queries = append(queries, rule.Query)
	}
	return queries
}
