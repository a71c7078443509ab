package server

import (
	"crypto/sha1"
	"encoding/base64"

	"golang.org/x/crypto/bcrypt"

	"sluice.dev/sluice/perf/workload"
)

// Service is a listener of the backend, as Kubernetes would describe it.
type Service struct {
	Name, Transport string
	Port            int
	H2C             bool
}

// Transport is TCP or UDP.
func (s Setup) Transport() string {
	if s.Protocol == workload.UDP {
		return "UDP"
	}
	return "TCP"
}

// Services returns the backends, and the authentication server if there is one.
func (s Setup) Services() (services []Service) {
	for _, name := range s.Backends() {
		services = append(services, Service{name, s.Transport(), s.Port(name), s.Protocol == workload.GRPC})
	}
	if s.Has(workload.AuthHTTP) || s.Has(workload.AuthGRPC) {
		services = append(services, Service{"auth", "TCP", authPort, s.Has(workload.AuthGRPC)})
	}
	return services
}

// shaHash is for the peers, which hash the password of every request: it is the cheapest that they take.
func shaHash(password string) string {
	sum := sha1.Sum([]byte(password))
	return "{SHA}" + base64.StdEncoding.EncodeToString(sum[:])
}

// bcryptHash is what `htpasswd -B` writes.
func bcryptHash(password string) (string, error) {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), 5)
	return string(hash), err
}
