package hostnet

import (
	"errors"
	"io/fs"
	"net/netip"
	"os"

	"sluice.dev/sluice/bpf"
)

// Cleanup removes every pool address from this host, and then the fence. The
// directory stays. A node process that still runs would put everything back.
func Cleanup(pinDir string) error {
	if _, err := os.Stat(pinDir); errors.Is(err, fs.ErrNotExist) {
		return removeAll(&bpf.FenceEditor{})
	}
	fence, err := bpf.OpenFence(pinDir)
	if err != nil {
		return err
	}
	defer fence.Close()
	return fence.Edit(removeAll)
}

func removeAll(fence *bpf.FenceEditor) error {
	host, err := surveyHost()
	if err != nil {
		return err
	}
	return host.clear(fence, func(netip.Addr) bool { return true })
}
