package bpf

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// explain adds what an operator can do about a failure to load or attach.
func explain(err error) error {
	var rejected *ebpf.VerifierError
	switch {
	case errors.Is(err, unix.EPERM):
		// The library's own text blames the memory lock limit, which Linux no longer applies.
		return fmt.Errorf("eBPF needs CAP_BPF and CAP_NET_ADMIN: %w", unix.EPERM)
	case errors.As(err, &rejected):
		// Not wrapped: the verifier's EACCES would pass for missing privileges.
		return fmt.Errorf("the kernel rejected a program: %s", err.Error())
	}
	return err
}

// closers holds kernel objects in the order they were made.
type closers []io.Closer

func (c closers) close() error {
	var errs []error
	for _, closer := range slices.Backward(c) {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}
