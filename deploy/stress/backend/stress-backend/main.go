// Command stress-backend is package backend as a program, for a pod. It serves its
// ledger at /ledger, and answers any other plain request with its name.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"sluice.dev/sluice/deploy/stress/backend"
	"sluice.dev/sluice/deploy/stress/wire"
)

var (
	name    = flag.String("name", os.Getenv("POD_NAME"), "how replies name this backend")
	web     = flag.String("http", ":8080", "address for HTTP/1.1, h2c, gRPC and WebSocket")
	tcp     = flag.String("tcp", ":9000", "address for TCP streams")
	udp     = flag.String("udp", "", "address at which to echo datagrams")
	journal = flag.String("journal", "", "append the ledger to this file as requests arrive")
	linger  = flag.Duration("linger", 0, "time to go on accepting after SIGTERM, before draining")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	terminated, release := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer release()
	var ledger wire.Ledger
	if *journal != "" {
		if ledger.Journal, err = os.OpenFile(*journal, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
			return err
		}
	}
	webListener, webErr := net.Listen("tcp", *web)
	tcpListener, tcpErr := net.Listen("tcp", *tcp)
	if err := errors.Join(webErr, tcpErr); err != nil {
		return err
	}
	if *udp != "" {
		socket, err := net.ListenPacket("udp", *udp)
		if err != nil {
			return err
		}
		go echo(socket)
	}
	server := backend.Start(*name, &ledger, webListener, tcpListener)
	<-terminated.Done()
	time.Sleep(*linger)
	return server.Shutdown(context.Background())
}

func echo(socket net.PacketConn) {
	for datagram := make([]byte, 64<<10); ; {
		if n, from, err := socket.ReadFrom(datagram); err == nil {
			_, _ = socket.WriteTo(datagram[:n], from) // the client counts what is lost
		}
	}
}
