package demo

import "fmt"

const guide = `
Sluice is serving deploy/examples on %[1]s. In another terminal, try:

  # The default rule, which also adds a header
  curl %[1]s/
  #   expect "backend: stable" and "X-Gateway: sluice"

  # A canary by header
  curl -H 'X-Canary: true' %[1]s/
  #   expect "backend: canary"

  # A canary by query parameter
  curl '%[1]s/?canary=true'
  #   expect "backend: canary"

  # A 90/10 split, over 100 requests
  curl -s '%[1]s/split?n=[1-100]' | grep ^backend | sort | uniq -c
  #   expect about 90 "backend: stable" and about 10 "backend: canary"

  # A timeout of one second, on a backend that takes ten
  curl -i %[1]s/slow
  #   expect "504 Gateway Timeout"

  # The rules named read and write
  curl %[1]s/orders
  #   expect "backend: reader"
  curl -X POST %[1]s/orders
  #   expect "backend: writer"

Press Ctrl-C to stop.
`

// Guide lists curl commands, each with what to expect.
func (d *Demo) Guide() string {
	return fmt.Sprintf(guide, fmt.Sprint("http://127.0.0.1:", d.port))
}
