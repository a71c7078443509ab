package metrics

import (
	"bufio"
	"io"
	"strconv"
	"strings"
)

// Page writes Prometheus's text format as it goes. The client library would first
// build every sample in memory, at kilobytes for each route.
type Page struct {
	out          *bufio.Writer
	name, header string // of the family; the header waits for its first sample
	labels       []byte // each with a comma after it
}

// NewPage returns a Page that must be flushed.
func NewPage(w io.Writer) *Page { return &Page{out: bufio.NewWriterSize(w, 32<<10)} }

// Flush returns the first error of any write.
func (p *Page) Flush() error { return p.out.Flush() }

// Family begins a metric. One that gets no samples is left out.
func (p *Page) Family(name, kind, help string) {
	p.name, p.header = name, "# HELP "+name+" "+help+"\n# TYPE "+name+" "+kind+"\n"
}

// Labels sets names and values for the samples that follow. Empty values are left out.
func (p *Page) Labels(pairs ...string) { p.labels = appendLabels(p.labels[:0], pairs) }

// Sample writes a value, with any labels of its own.
func (p *Page) Sample(value uint64, pairs ...string) {
	p.end(strconv.AppendUint(p.begin("", pairs...), value, 10))
}

func (p *Page) begin(suffix string, pairs ...string) []byte {
	line := append(p.out.AvailableBuffer(), p.header...)
	p.header = ""
	line = append(append(append(line, p.name...), suffix...), '{')
	line = appendLabels(append(line, p.labels...), pairs)
	if last := len(line) - 1; line[last] == ',' {
		return append(line[:last], "} "...)
	}
	return append(line[:len(line)-1], ' ')
}

func (p *Page) end(line []byte) {
	_, _ = p.out.Write(append(line, '\n')) // Flush reports it
}

var escapeLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace

func appendLabels(out []byte, pairs []string) []byte {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if pairs[1] != "" {
			out = append(append(out, pairs[0]...), `="`...)
			out = append(append(out, escapeLabel(strings.ToValidUTF8(pairs[1], "\uFFFD"))...), `",`...)
		}
	}
	return out
}
