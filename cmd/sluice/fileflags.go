package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"sluice.dev/sluice/controller/explain"
	"sluice.dev/sluice/controller/source/files"
	"sluice.dev/sluice/controller/translate"
)

// fileFlags are those of every command that reads manifests.
type fileFlags struct {
	paths    []string
	backends []string
}

func (f *fileFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "read manifests from the file or folder at `PATH`, or \"-\" for standard input; repeatable")
	flags.StringArrayVar(&f.backends, "backend", nil, "give a Service an endpoint, as `NAME=HOST:PORT` with NAME or NAMESPACE/NAME; repeatable")
	cmd.Args = f.addPaths
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completeManifests
	}
}

// addPaths takes arguments as further paths, which is what -f *.yaml gives.
func (f *fileFlags) addPaths(cmd *cobra.Command, args []string) error {
	if len(f.paths) == 0 {
		return fmt.Errorf("name the manifests with -f PATH (see %s --help)", cmd.CommandPath())
	}
	if f.paths = append(f.paths, args...); slices.Contains(f.paths, "") {
		return errors.New("-f: the path is empty")
	}
	return nil
}

func (f *fileFlags) options(ctx context.Context) (translate.Options, error) {
	backends := map[string][]netip.AddrPort{}
	for _, value := range f.backends {
		name, endpoints, err := parseBackend(ctx, value)
		if err != nil {
			return translate.Options{}, fmt.Errorf("--backend %q: %w", value, err)
		}
		all := slices.Concat(backends[name], endpoints)
		slices.SortFunc(all, netip.AddrPort.Compare)
		backends[name] = slices.Compact(all)
	}
	return translate.Options{AnyClass: true, Backends: backends}, nil
}

// load reads the manifests once.
func (f *fileFlags) load(ctx context.Context) (*explain.Site, error) {
	options, err := f.options(ctx)
	if err != nil {
		return nil, err
	}
	loaded, ignored, err := files.LoadWithWarnings(f.paths)
	if err != nil {
		return nil, err
	}
	site := explain.NewSite(loaded, options)
	site.Ignored = ignored
	return site, nil
}

func parseBackend(ctx context.Context, value string) (name string, endpoints []netip.AddrPort, err error) {
	name, address, _ := strings.Cut(value, "=")
	host, portText, err := net.SplitHostPort(address)
	if err != nil || host == "" {
		return "", nil, errors.New("expected NAME=HOST:PORT, such as web=127.0.0.1:3000 or shop/web=[::1]:3000")
	}
	for _, part := range strings.SplitN(name, "/", 2) {
		if len(validation.IsDNS1123Label(part)) > 0 {
			return "", nil, fmt.Errorf("%q is not a Service's name or namespace/name", name)
		}
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return "", nil, errors.New("the port must be a number from 1 to 65535")
	}
	endpoints, err = resolve(ctx, host, uint16(port))
	return name, endpoints, err
}

func resolve(ctx context.Context, host string, port uint16) (endpoints []netip.AddrPort, err error) {
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, ip := range ips {
		if ip = ip.Unmap(); ip.IsUnspecified() || ip.IsMulticast() || ip.Is6() && ip.IsLinkLocalUnicast() {
			return nil, fmt.Errorf("%s cannot be a backend's address", ip)
		}
		endpoints = append(endpoints, netip.AddrPortFrom(ip, port))
	}
	return endpoints, err
}
