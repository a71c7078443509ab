//go:build e2e

package test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const (
	namespace = "gateways"

	serviceMode = "addresses: {mode: Service}\n"
	poolMode    = "addresses: {mode: Pool, pool: [192.0.2.0/28]}\n"
	nodeMode    = "addresses: {mode: Node}\n"
)

var modes = map[string]string{"Service": serviceMode, "Pool": poolMode, "Node": nodeMode}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// template takes values as YAML.
func template(values string, flags ...string) ([]byte, error) {
	helm := exec.Command("helm", append([]string{"template", "sluice", "..", "--namespace", namespace, "--values", "-"}, flags...)...)
	helm.Stdin = strings.NewReader(values)
	output, err := helm.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, errors.New(string(exit.Stderr))
	} else if err != nil {
		return nil, fmt.Errorf("%w (.ci/tools installs helm)", err)
	}
	return output, nil
}

// A release holds each object's YAML under "Kind/name".
type release map[string][]byte

func render(t *testing.T, values string, flags ...string) release {
	t.Helper()
	output, err := template(values, flags...)
	must(t, err)
	objects := release{}
	for documents := yamlstream.NewYAMLReader(bufio.NewReader(bytes.NewReader(output))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		object := metadata(t, document)
		objects[object.Kind+"/"+object.Name] = document
	}
}

func metadata(t *testing.T, document []byte) (object metav1.PartialObjectMetadata) {
	t.Helper()
	must(t, yaml.Unmarshal(document, &object))
	return object
}

// get fails on a field that T does not have.
func get[T any](t *testing.T, r release, name string) (object T) {
	t.Helper()
	key := reflect.TypeFor[T]().Name() + "/" + name
	if r[key] == nil {
		t.Fatalf("the release has no %s", key)
	}
	must(t, yaml.UnmarshalStrict(r[key], &object))
	return object
}

// pods gives each component's pod.
func (r release) pods(t *testing.T) map[string]corev1.PodTemplateSpec {
	t.Helper()
	return map[string]corev1.PodTemplateSpec{
		"node":       get[appsv1.DaemonSet](t, r, "sluice-node").Spec.Template,
		"controller": get[appsv1.Deployment](t, r, "sluice-controller").Spec.Template,
		"cleanup":    get[batchv1.Job](t, r, "sluice-cleanup").Spec.Template,
	}
}

func eachMode(t *testing.T, check func(t *testing.T, mode string, r release)) {
	for mode, values := range modes {
		t.Run(mode, func(t *testing.T) { check(t, mode, render(t, values)) })
	}
}
