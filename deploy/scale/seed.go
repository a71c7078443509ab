package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

const (
	etcdTransactions = "http://127.0.0.1:2379/v3/kv/txn"
	etcdBatch        = 128 // its limit
)

// etcdFolders says where the API server keeps each collection.
var etcdFolders = map[string]string{
	services:  "/registry/services/specs/default/",
	endpoints: "/registry/endpointslices/default/",
	routes:    "/registry/gateway.networking.k8s.io/httproutes/default/",
}

// seed stores copies of the first app straight in etcd, as a restored backup would. They
// have its defaults, status and managed fields. The API server would spend many minutes
// on admitting 150,000 objects and their statuses, and that is not what is measured.
func (b *bench) seed(ctx context.Context, size int) error {
	for collection, folder := range etcdFolders {
		var model unstructured.Unstructured
		if err := b.api.get(ctx, collection+"/"+appName(0), &model); err != nil {
			return err
		}
		model.SetResourceVersion("")
		if err := storeCopies(ctx, folder, &model, b.apps, size); err != nil {
			return err
		}
		if err := cluster.Await(ctx, func() error { return b.api.cached(ctx, collection, appName(size-1)) }); err != nil {
			return err
		}
	}
	b.apps = size
	return nil
}

type etcdPut struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

func storeCopies(ctx context.Context, folder string, model *unstructured.Unstructured, from, to int) error {
	text, err := model.MarshalJSON()
	for first := from; first < to && err == nil; first += etcdBatch {
		var puts []map[string]etcdPut
		for app := first; app < min(first+etcdBatch, to); app++ {
			value := strings.NewReplacer(appName(0), appName(app), string(model.GetUID()), string(uuid.NewUUID()),
				podAddress(0, 0), podAddress(app, 0), podAddress(0, 1), podAddress(app, 1)).Replace(string(text))
			puts = append(puts, map[string]etcdPut{"requestPut": {[]byte(folder + appName(app)), []byte(value)}})
		}
		err = transact(ctx, puts)
	}
	return err
}

func transact(ctx context.Context, operations any) error {
	body, err := json.Marshal(map[string]any{"success": operations})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, etcdTransactions, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd: %s: %s", response.Status, answer)
	}
	return err
}
