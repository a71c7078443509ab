package main

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
)

type file struct {
	path    string
	mode    int64
	content []byte
}

// pack gives a tar archive that depends on nothing but files: root owns them,
// and their time is zero. Readers make the folders that the paths imply.
func pack(files []file) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, f := range files {
		if err := writer.WriteHeader(&tar.Header{Name: f.path, Mode: f.mode, Size: int64(len(f.content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

func packFolder(path string) ([]byte, error) {
	var files []file
	folder := os.DirFS(path)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		files = append(files, file{name, 0o644, content})
		return err
	})
	if err != nil {
		return nil, err
	}
	return pack(files)
}
