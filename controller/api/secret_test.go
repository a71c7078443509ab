package api

import (
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestCopyHoldsOnlyTheKeyPairAndCannotPoseAsAnother(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "site"}
	pair := map[string][]byte{"tls.crt": []byte("c"), "tls.key": []byte("k")}
	copied := CopySecret(&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"tls.crt": []byte("c"), "tls.key": []byte("k"), "password": []byte("p")}}, "ours", KeyPairKeys...)
	if got, _ := OriginalSecret(copied); copied.Namespace != "ours" || !reflect.DeepEqual(got, &corev1.Secret{ObjectMeta: meta, Data: pair}) {
		t.Errorf("the copy %v stands for %v", copied, got)
	}
	copied.Annotations[CopyOfAnnotation] = "bank/site"
	if _, ok := OriginalSecret(copied); ok {
		t.Error("a copy passed for one of another Secret")
	}
}

// Placements are stored under these names, so a change here would move every Gateway.
func TestLocalNamesAreStableValidAndDistinct(t *testing.T) {
	if got := LocalName(types.NamespacedName{Namespace: "shop", Name: "edge"}); got != "shop-edge-3788f37ae5fba2548cbf42c620a917f3" {
		t.Errorf("got %s", got)
	}
	seen := map[string]bool{}
	for _, name := range [][2]string{{"a-b", "c"}, {"a", "b-c"}, {"a", "b.c"}, {"n", strings.Repeat("a.", 126) + "a"}, {"n", strings.Repeat("a.", 126) + "b"}} {
		local := LocalName(types.NamespacedName{Namespace: name[0], Name: name[1]})
		if problems := validation.IsDNS1123Subdomain(local); len(problems) > 0 || seen[local] {
			t.Errorf("%s is repeated, or %v", local, problems)
		}
		seen[local] = true
	}
}
