// Command image packs builds of sluice into a container image, with no base
// image and no container engine. make image and make push run it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func main() {
	imageName := flag.String("name", "", "the image's `NAME:TAG`")
	archive := flag.String("archive", "", "write an OCI archive to `FILE`")
	toRegistry := flag.Bool("push", false, "send the image to the registry in its name")
	flag.Parse()

	digest, err := run(*imageName, *archive, *toRegistry, flag.Args())
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
	fmt.Printf("%s@%s\n", *imageName, digest)
}

// run takes the path of one program for each architecture.
func run(imageName, archive string, toRegistry bool, programs []string) (v1.Hash, error) {
	if len(programs) == 0 || toRegistry == (archive != "") {
		return v1.Hash{}, errors.New("usage: image -name NAME:TAG (-archive FILE | -push) PROGRAM [PROGRAM...]")
	}
	index, err := buildIndex(programs)
	if err != nil {
		return v1.Hash{}, err
	}
	if toRegistry {
		err = push(index, imageName)
	} else {
		err = save(index, imageName, archive)
	}
	if err != nil {
		return v1.Hash{}, err
	}
	return index.Digest()
}
