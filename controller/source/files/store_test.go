package files

import (
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const (
	secret    = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	tlsSecret = secret + "type: kubernetes.io/tls\n"
	configMap = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n"
)

func TestStringDataIsMergedIntoData(t *testing.T) {
	for text, want := range map[string]map[string][]byte{
		"data: {tls.crt: YQ==, tls.key: YQ==}\nstringData: {tls.key: b}": {"tls.crt": []byte("a"), "tls.key": []byte("b")},
		"data:\nstringData: {ca.crt: c}":                                 {"ca.crt": []byte("c")},
	} {
		parsed, err := Parse("f", []byte(secret+text))
		check(t, err)
		if got := parsed[0].(*corev1.Secret); !reflect.DeepEqual(got.Data, want) || got.StringData != nil || got.Type != corev1.SecretTypeOpaque {
			t.Errorf("%s gave %+v", text, got)
		}
	}
}

func TestOtherProgramsDataNeverFailsALoad(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"valid":          {configMap + "data: {a: b, c: null}\nbinaryData: {d: YQ==}\nimmutable: true\n" + secret + "data: {a: null}", "c s"},
		"defined twice":  {configMap + configMap + secret + secret, "c s"},
		"encrypted":      {secret + "data: {a: 'ENC[x]'}\nsops: {}", ""},
		"wrong type":     {configMap + "data: {port: 80}", ""},
		"generated name": {"{apiVersion: v1, kind: Secret, metadata: {generateName: s-}, data: {tls.crt: ''}}", ""},
		"repeated label": {"{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {a: b, a: b}}, data: {tls.crt: ''}}", "s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, "a.yaml", c.text)
			loaded, err := Load([]string{"a.yaml"})
			check(t, err)
			if got := describeAll(loaded); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestFaultsAreNamedWithoutASecretsValues(t *testing.T) {
	const value = "31337"
	for text, want := range map[string]string{
		tlsSecret + "data: {tls.key: '-31337'}":          "Secret default/s: data[tls.key]: Invalid value: must be base64",
		tlsSecret + "data: {tls.key: [31337]}":           "data[tls.key]: Invalid value: must be base64",
		tlsSecret + "data: '31337'":                      "data: Invalid value: must be of type",
		tlsSecret + "stringData: {tls.key: 31337}":       "stringData: Invalid value: must be of type string",
		tlsSecret + "stringdata: {tls.key: '31337'}":     `unknown field "stringdata"`,
		tlsSecret + secret:                               "is already defined",
		secret + "stringData:\n  password: *31337":       "yaml: unknown anchor",
		secret + "stringData:\n  password: {{ 31337 }}":  "yaml: invalid map key",
		secret + "stringData:\n  password: !!bool 31337": "yaml: cannot decode",
		configMap + "data: {ca.crt: 31337}":              "ConfigMap default/c: data: Invalid value",
		routes("a=x") + secret[len("---\n"):]:            `duplicate field "kind"`,
	} {
		_, err := Parse("f", []byte(text))
		if expectError(t, err, want); err != nil && strings.Contains(err.Error(), value) {
			t.Errorf("the value is in %v", err)
		}
	}
}
