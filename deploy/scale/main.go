// Command scale measures the control plane against a real API server, and prints the
// figures beside their targets. docs/scale.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
)

// mostRoutes is what backendRange has addresses for.
const mostRoutes = 500_000

type options struct {
	sizes            []int
	samples          int
	sluice, profiles string
	targets          bool
	dir              string // set only inside the sandbox
}

func main() {
	log.SetFlags(log.Ltime)
	o := options{sizes: []int{3000, 5000, 50_000}}
	flag.Func("routes", "ascending `NUMBERS` of routes, each with a Service (default 3000,5000,50000)", o.setSizes)
	flag.IntVar(&o.samples, "samples", 200, "new routes to time in each column; a quarter as many changes of each kind")
	flag.BoolVar(&o.targets, "targets", false, "leave out the Gateway's edit and the commands, which have no targets")
	flag.StringVar(&o.sluice, "sluice", "bin/sluice", "the `PROGRAM` to measure")
	flag.StringVar(&o.profiles, "profiles", "", "keep each column's heap profiles in `DIR`")
	flag.StringVar(&o.dir, "inside", "", "used by this program when it starts itself on the cluster's host")
	flag.Parse()
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func (o *options) setSizes(list string) error {
	o.sizes = nil
	least := 2
	for text := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < least || size > mostRoutes {
			return fmt.Errorf("%q is not a number from %d to %d", text, least, mostRoutes)
		}
		o.sizes, least = append(o.sizes, size), size+1
	}
	return nil
}

func (o *options) run() error {
	if o.samples < 4 {
		return errors.New("-samples must be at least 4")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if o.dir == "" {
		return inSandbox(ctx, o.sluice)
	}
	return measure(ctx, *o, os.Stdout)
}
